from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', "printf 'id;descrição;cnae\\n1;Padaria e bar;4721102|5611201\\n2;Bar;5611201\\n' > companies.csv\ntextcat inspect companies.csv\ntextcat inspect companies.csv --text-column descricao --label-column cnae --label-sep '|' --json"], check=True)
from pathlib import Path
from textcat_core import read_corpus

Path("shops.csv").write_text("ramo,setor\nbar,food;drink\npneus,cars\n")
corpus = read_corpus("shops.csv", text_columns=["ramo"], label_columns=["setor"])
assert corpus.labels == [["food", "drink"], ["cars"]]

_run(['bash', '-e', '-c', 'textcat datasets\ntextcat inspect demo'], check=True)
_run(['bash', '-e', '-c', 'textcat train demo --clf vgram-cor -o demo.textcat\ntextcat predict demo.textcat companies.csv -o predictions.xlsx'], check=True)