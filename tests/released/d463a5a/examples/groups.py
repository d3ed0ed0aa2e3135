from pathlib import Path as _Path
from subprocess import run as _run
_Path('firms.csv').parent.mkdir(parents=True, exist_ok=True)
_Path('firms.csv').write_text('text,labels,company,trust\npães e bolos,bakery,Sol,1\nbolos de festa,bakery,Sol,1\npneus e freios,garage,Roda,2\ntroca de pneus,garage,Roda,1\npães de queijo,bakery,Minas,0.5\nfreios e motores,garage,Minas,1\n', encoding='utf-8')
_run(['bash', '-e', '-c', 'textcat pipeline firms.csv --group-column company --folds 3 --clf knn\ntextcat train firms.csv --group-column company --weight-column trust -o firms.textcat'], check=True)
from textcat_core import Pipeline, read_corpus

corpus = read_corpus("firms.csv", group_column="company", weight_column="trust")
model = Pipeline("linear").fit(
    corpus.texts, corpus.labels, groups=corpus.groups, weights=corpus.weights
)
