"""Names that a page, a figure or a spreadsheet might take for something other than text."""

CLASSES = ["<script>", "=1+1", "$x_1$", "early-stage ovarian cancer, FIGO I to II"]
FEATURES = [
    "</script><script>document.title = 'ran'</script>",
    "=1+1",
    "$x_1$",
    'PC a.b[0] "34:1" \\ \'',
    "1-(1-enyl-palmitoyl)-2-arachidonoyl-glycerophosphoethanolamine (P-16:0/20:4)*",
]
