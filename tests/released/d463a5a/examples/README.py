from pathlib import Path as _Path
from subprocess import run as _run
_Path('labelled.csv').parent.mkdir(parents=True, exist_ok=True)
_Path('labelled.csv').write_text('description,labels\nPadaria e confeitaria,bakery\nPadaria com lanchonete,bakery;snack-bar\nLanchonete e sucos,snack-bar\nOficina mecânica de automóveis,garage\n', encoding='utf-8')
_Path('new.csv').parent.mkdir(parents=True, exist_ok=True)
_Path('new.csv').write_text('company,description\n1,CONFEITARIA E SUCOS\n', encoding='utf-8')
_run(['bash', '-e', '-c', 'textcat train labelled.csv --lang pt -o my.textcat\ntextcat predict my.textcat new.csv -o coded.xlsx'], check=True)