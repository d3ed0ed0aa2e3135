from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat compare --clf knn --clf mlknn --clf linear --folds 5 -o comparison.md'], check=True)
_run(['bash', '-e', '-c', 'textcat compare --clf knn --clf mlknn --clf linear --folds 3 --combiner average --combiner majority --subsets'], check=True)
_run(['bash', '-e', '-c', 'textcat tune --clf mlknn --grid clf.k=1,10,100 --grid rep.sublinear=true,false -o best.toml\ntextcat train demo --config best.toml -o best.textcat'], check=True)
from textcat_core import Pipeline, read_corpus
from textcat_experiments import compare, tune

train, test = read_corpus("demo").split(0.25)
tuning = tune(train, {"clf.k": [1, 10, 100]}, clf="mlknn")
comparison = compare(train, {"tuned": tuning.config, "nearest": "mlknn:k=1"}, test=test)
assert comparison.order[0].method == "tuned"
rows = comparison.to_rows()
model = Pipeline(config=tuning.config).fit(train)

_run(['bash', '-e', '-c', 'textcat pipeline --clf knn --clf linear --folds 3 --report report.html'], check=True)