"""One search on many workers: lending its pieces, and working on another's."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from lexiclique import _core
from lexiclique.exceptions import ServiceError
from lexiclique.graphs.search import Host, Search
from lexiclique.store import analyses, jobs, pieces, upkeep, workers
from lexiclique.store.connection import Store
from lexiclique.store.pieces import Piece
from lexiclique.system.broker import Broker

_ALONE_SECONDS = 0.3  # a search that is over sooner never hears of other workers
_SHORTEST_PIECE_SECONDS = 0.4
_LONGEST_PIECE_SECONDS = 5
_CHECK_SECONDS = 0.3  # between a helper's looks at whether it should go on
_WAIT_SECONDS = 0.01  # between looks for reports, when all that is left is lent


def piece_seconds(spent: float) -> float:
    """Pieces grow with the search, so that lending them stays a small part of it."""
    return min(max(spent / 10, _SHORTEST_PIECE_SECONDS), _LONGEST_PIECE_SECONDS)


class Lender(Host):
    """Keeps a piece out for each spare worker, and one more ready for each."""

    def __init__(self, store: Store, broker: Broker, claim: jobs.Claim, lease: float) -> None:
        self._store, self._broker, self._claim, self._lease = store, broker, claim, lease
        self._started = time.monotonic()
        self._lent: set[int] = set()

    def attend(self, search: Search[Any]) -> None:
        if search.core and time.monotonic() - self._started >= _ALONE_SECONDS:
            with suppress(ServiceError):
                self._trade(search, search.core)

    def leave(self, search: Search[Any]) -> None:
        if not (self._lent and search.core):
            return
        with suppress(ServiceError), self._store.writing() as connection:
            for lent in pieces.survey(connection, self._claim):
                search.core.take_back(lent.number, lent.report or b"")
            pieces.withdraw_all(connection, self._claim)

    def _trade(self, search: Search[Any], core: _core.Search) -> None:
        with self._store.reading() as connection:
            spare = workers.spare_threads(connection)
            out = pieces.survey(connection, self._claim) if self._lent else []
        self.helping_threads = sum(spare)
        is_idle = core.is_waiting()
        returned = self._take_back(core, out, wants_untaken=is_idle or not spare)
        offers = [] if is_idle else self._cut_pieces(search, core, 2 * len(spare))
        if returned or offers:
            with self._store.writing() as connection:
                pieces.withdraw(connection, self._claim, returned)
                for piece in offers:
                    pieces.offer(connection, piece, self._lease)
        at_work = sum(lent.worker is not None and lent.number not in returned for lent in out)
        for _ in offers[: max(0, len(spare) - at_work)]:  # those at work look for more unasked
            self._broker.ring("analysis")
        if core.is_waiting():
            time.sleep(_WAIT_SECONDS)

    def _take_back(self, core: _core.Search, out: list[Any], wants_untaken: bool) -> list[int]:
        """Take back the pieces that are reported, overdue or gone from the table, and if wanted
        those that no worker has taken. Returns their numbers."""
        gone = self._lent - {lent.number for lent in out}
        reports = dict.fromkeys(gone, b"")
        for lent in out:
            is_wanted_here = wants_untaken and lent.worker is None
            if lent.report is not None or lent.is_overdue or is_wanted_here:
                reports[lent.number] = lent.report or b""
        for number, report in reports.items():
            core.take_back(number, report)
        self._lent -= reports.keys()
        return list(reports)

    def _cut_pieces(self, search: Search[Any], core: _core.Search, wanted: int) -> list[Piece]:
        seconds = min(piece_seconds(search.spent), search.time_left)
        budget = search.time_left * (search.threads + self.helping_threads)
        offers = []
        while len(self._lent) < wanted:
            loan = core.lend(seconds, budget)
            if not loan:
                break
            self._lent.add(loan.number)
            piece = Piece(
                job_id=self._claim.id,
                attempt=self._claim.attempt or 0,
                number=loan.number,
                identity=search.problem.identity,
                cutoff=search.cutoffs[loan.graph],
                seconds=seconds,
                work=loan.piece,
            )
            offers.append(piece)
        return offers


class Helper:
    """Works on pieces, and keeps the graphs of the last search that it helped."""

    def __init__(
        self, store: Store, threads: int, lease: float, is_closing: Callable[[], bool]
    ) -> None:
        self._store, self._threads, self._lease = store, threads, lease
        self._is_closing = is_closing
        self._graphs: dict[str, _core.Graphs] = {}

    def work_on(self, piece: Piece) -> bytes:
        """Returns the report. An empty one gives the piece back undone."""
        next_check = time.monotonic() + _CHECK_SECONDS
        is_wanted = True

        def must_give_way() -> bool:
            """Whether the worker is closing, or a job of its own is waiting. Renews the lease."""
            nonlocal next_check, is_wanted
            if time.monotonic() < next_check:
                return self._is_closing()
            next_check = time.monotonic() + _CHECK_SECONDS
            with self._store.writing() as connection:
                is_wanted = pieces.renew(connection, piece, self._lease)
                return "analysis" in upkeep.count_waiting(connection, _CHECK_SECONDS)

        def should_stop() -> bool:
            return must_give_way() or not is_wanted

        with suppress(InterruptedError):
            # The graphs are worth finishing even if this piece is taken back meanwhile.
            if graphs := self._graphs_of(piece, must_give_way):
                return graphs.work_on(
                    piece.cutoff, piece.work, piece.seconds, self._threads, should_stop
                )
        return b""

    def forget(self) -> None:
        self._graphs = {}

    def _graphs_of(self, piece: Piece, should_stop: Callable[[], bool]) -> _core.Graphs | None:
        if piece.identity not in self._graphs:
            self.forget()
            problem = analyses.problem_of(self._store, piece.job_id, self._threads)
            if problem.identity == piece.identity:  # or this worker is of another version
                self._graphs[piece.identity] = problem.build(self._threads, should_stop)
        return self._graphs.get(piece.identity)
