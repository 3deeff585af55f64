import pytest

from basketry.cli.commands import COMMANDS, application, keywords
from basketry.cli.messages import as_flags
from basketry.data.options import listed


@pytest.mark.parametrize(
    ("python", "command"),
    [
        ("For 5 baskets, use min_count=5.", "For 5 baskets, use --min-count 5."),
        ("Use min_support=0.05.", "Use --min-support 0.05."),
        ("Use min_support=1e-05, or less.", "Use --min-support 1e-05, or less."),
        ("Give min_support or min_count, not both", "Give --min-support or --min-count, not both"),
        ("top must be a whole number", "--top must be a whole number"),
        ("Try kind='closed' or `top`.", "Try --kind closed or --top."),
        ("Pass separator=';'.", "Pass --separator ';'."),
        ('Pass item="Stock Code".', "Pass --item 'Stock Code'."),
        ("Pass basket=['a', 'b']", "Pass --basket a --basket b"),
        ("Pass day_first=True or day_first=False.", "Pass --day-first or --no-day-first."),
        ("as in attributes={'price': 'max(p)'}.", "as in --attributes 'price=max(p)'."),
        ("Choose one with sheet=.", "Choose one with --sheet."),
        ("Order them with .sort('lift').", "Order them with --sort lift."),
        ("Use bk.itemsets.stream(...).write('a.parquet').", "Use -o FILE."),
        ("bins applies to `dimensions`.", "--bins applies to --dimensions."),
        ("passage has 3 values.", "--passage has 3 values."),
        ("""(where="'tea' in items")""", """(--where "'tea' in items")"""),
        ("""where="'$5' in items\"""", """--where ''"'"'$5'"'"' in items'"""),
        ("as in transactions(source, item=..., time='Day').", "as in --item ... --time Day."),
        ("transactions(..., taxonomy=['aisle', 'shelf'])", "--taxonomy aisle,shelf"),
    ],
)
def test_keywords_become_flags(python, command):
    assert as_flags(python) == command


@pytest.mark.parametrize(
    "message",
    [
        "The top item in each basket must be kept.",
        "The file's columns are 'min_count', \"top=3\" and 'kind'.",
        "Cannot read data/min_count.csv or min_count.txt, with color=red and unit_price.",
        "Use --min-count 5.",
        "output is a folder.",
        "output has no column 'a'.",
    ],
)
def test_other_text_is_left_alone(message):
    assert as_flags(message) == message


def test_the_keywords_are_the_flags_of_the_parser():
    arguments = [a for name in COMMANDS for a in application()[name].assemble_argument_collection()]
    flags = {flag for argument in arguments for flag in argument.names if flag.startswith("--")}
    named = {f"--{keyword.replace('_', '-')}" for keyword in keywords()}
    assert named == {flag for flag in flags if not flag.startswith(("--no-", "--empty-"))}


def test_a_long_column_name_does_not_hide_the_keywords_after_it():
    assert "--no-header" in as_flags(f"It has {listed(['x' * 99])}. Pass header=False and 'a'.")
