"""One search that records its trace, and that a stop policy may abandon."""

from fastgp.prediction.policies import NO_STOPPING, StopPolicy
from fastgp.prediction.traces import Trace
from fastgp.runs.store import Record
from fastgp.runs.trials import finished
from fastgp.search.loop import Loop
from fastgp.search.records import Generation


def watched(
    search: Loop, policy: StopPolicy = NO_STOPPING, spared_loss: float | None = None
) -> Record:
    """A run that has reached `spared_loss` is never abandoned."""
    trace = Trace()

    def watch(record: Generation) -> bool:
        assert search.cohort
        trace.add(search.cohort.losses, *search.breeder.lengths(search.cohort), record.evaluations)
        is_over = search.done(record) or search.generation == search.settings.generations
        is_spared = spared_loss is not None and record.best_loss <= spared_loss
        return not (is_over or is_spared) and policy.stops(trace)

    result = finished(search.run(watch))
    return {
        "formula": str(result.best),
        "size": result.best.size,
        "loss": result.loss,
        "evaluations": int(trace.rows[-1][0]),
        "seconds": result.history[-1].seconds,
        "stop_reason": "abandoned" if result.stop_reason == "callback" else result.stop_reason,
        "trace": trace.encoded(),
    }
