"""mlxtend's pattern mining functions, on basketry's engine. A script changes only its imports.

Every miner here runs the default search, whatever its name. It needs pandas.
"""

from importlib.util import find_spec

if find_spec("pandas") is None:
    raise ImportError("basketry.mlxtend takes and gives pandas frames. Run `pip install pandas`.")

from basketry.mlxtend.frequent_patterns import apriori, association_rules, fpgrowth, fpmax, hmine
from basketry.mlxtend.preprocessing import TransactionEncoder

__all__ = ["TransactionEncoder", "apriori", "association_rules", "fpgrowth", "fpmax", "hmine"]
