"""Lexicase selection in DEAP, recording diversity to lexiclique.db as the run goes."""

import lexiclique as lq
from lexiclique.adapters.deap import selector
from problems import evolve, make_toolbox, multiplexer

toolbox = make_toolbox(multiplexer())
with lq.open_run("deap-multiplexer", tags={"selection": "lexicase"}) as run:
    select = selector(run=run)
    toolbox.register("select", select)
    select.finish(evolve(toolbox))

for row in lq.history("deap-multiplexer"):
    print(row["generation"], "best:", row["best_total_error"], "clusters:", row["clusters"])
