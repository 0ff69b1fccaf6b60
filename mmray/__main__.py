from mmray.cli import app

app(prog_name="mmray")
