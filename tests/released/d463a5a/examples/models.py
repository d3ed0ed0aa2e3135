from pathlib import Path as _Path
from subprocess import run as _run
_run(['bash', '-e', '-c', 'textcat train demo --clf vgram-cor -o demo.textcat\ntextcat predict demo.textcat --text "padaria e confeitaria" --top 2 --explain\ntextcat inspect demo.textcat'], check=True)
_Path('more.csv').parent.mkdir(parents=True, exist_ok=True)
_Path('more.csv').write_text('id,text,labels\nn1,aluguel de lanchas e veleiros,7719501\n', encoding='utf-8')
_run(['bash', '-e', '-c', 'textcat learn demo.textcat more.csv'], check=True)