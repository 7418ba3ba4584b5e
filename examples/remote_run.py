"""A DEAP run that offloads each generation's selection and analysis. Start `lexiclique serve`
first; LEXICLIQUE_URL and LEXICLIQUE_TOKEN name a service on another machine."""

import lexiclique as lq
from lexiclique.adapters.deap import selector
from problems import evolve, make_toolbox, multiplexer

toolbox = make_toolbox(multiplexer())
with lq.Client() as client:
    for method in ("lexicase", "tournament"):
        with client.run(f"multiplexer/{method}", tags={"selection": method}) as run:
            select = selector(method, run=run, offload=True)
            toolbox.register("select", select)
            select.finish(evolve(toolbox))
        last = client.history(run.name)[-1]
        print(
            f"{method}: best total error {last['best_total_error']:g}, clusters {last['clusters']}"
        )
