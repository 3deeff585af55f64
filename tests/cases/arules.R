# Records what arules says about a sample of the Groceries patterns, for tests/test_measure_peers.py:
#   Rscript arules.R > arules.json
# Groceries is by Hahsler, Hornik and Reutterer (2006), and comes with arules.
suppressMessages(library(arules))
data(Groceries)

mine <- function(target) {
  apriori(Groceries, c(list(supp = 0.005, target = target), if (target == "rules") list(conf = 0)),
    control = list(verbose = FALSE))
}
sample_of <- function(n, size) round(seq(1, n, length.out = size))

# With the empty left side among the rules, arules compares with the same simpler rules as we do.
rules <- mine("rules")
values <- interestMeasure(rules, transactions = Groceries, c(
  "count", "support", "confidence", "lift", "coverage", "rhsSupport", "leverage", "addedValue",
  "conviction", "certainty", "laplace", "oddsRatio", "relativeRisk", "maxconfidence", "kulczynski",
  "cosine", "jaccard", "imbalance", "phi", "chiSquared", "jMeasure", "mutualInformation",
  "fishersExactTest", "improvement"
))
values$lhs <- as(lhs(rules), "list")
values$rhs <- as(rhs(rules), "list")
has_left <- size(lhs(rules)) > 0

sets <- mine("frequent itemsets")
sets <- sets[size(sets) > 1]
set_values <- interestMeasure(sets, c("allConfidence", "crossSupportRatio", "lift"), Groceries)
set_values$items <- as(items(sets), "list")

rows <- function(table) {
  lines <- sapply(seq_len(nrow(table)), function(row) {
    sub("^.(.*).$", "\\1", jsonlite::toJSON(`rownames<-`(table[row, ], NULL), digits = I(12)))
  })
  paste0("[\n", paste(lines, collapse = ",\n"), "\n]")
}
cat(sprintf(
  '{"arules": "%s", "total": %d, "n_rules": %d, "n_not_redundant": %d,\n"rules": %s,\n"itemsets": %s}\n',
  packageVersion("arules"), length(Groceries), sum(has_left), sum(has_left & !is.redundant(rules)),
  rows(values[has_left, ][sample_of(sum(has_left), 25), ]),
  rows(set_values[sample_of(length(sets), 12), ])
))
