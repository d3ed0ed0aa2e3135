from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat audit demo                    # prints the first 20\ntextcat audit demo -o audit.xlsx      # correct the column `labels`, from the top\ntextcat train audit.xlsx -o model.textcat'], check=True)
from textcat_audit import audit
from textcat_core import read_corpus

result = audit(read_corpus("demo"), clf="linear", folds=3)  # and any option of Pipeline
for record in result.suspects[:3]:
    print(record["id"], record["labels"], record["suggested"])
