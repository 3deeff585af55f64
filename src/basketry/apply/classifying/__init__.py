"""The decision list behind `RuleClassifier` and the `classify` command."""
