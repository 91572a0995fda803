"""A search of some coded rows, as the parts of a profile. Each is worked out on first use."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catsieve import tuning
from catsieve.arrays import sum_rows
from catsieve.counting.counter import Counter
from catsieve.model.attribution import importance
from catsieve.model.bins import Bins, ColumnBins
from catsieve.model.record import Checked, Findings, Fitted, Step
from catsieve.model.scoring import brier_score
from catsieve.selection.outcome import Outcome, search_columns
from catsieve.selection.stepwise import Settings
from catsieve.selection.validation import validate

_FEW_WEIGHTED_ROWS = 100


@dataclass(frozen=True)
class Training:
    """The coded rows, and how to search them."""

    counter: Counter
    settings: Settings
    seed: int
    notes: list[str]

    @cached_property
    def outcome(self) -> Outcome:
        return search_columns(self.counter, self.settings)

    @cached_property
    def findings(self) -> Findings:
        outcome, schema, totals = self.outcome, self.counter.schema, self.counter.root.weight
        names, notes, screen = schema.names, list(self.notes), outcome.stage.screen
        features = [names[column] for column in outcome.columns]
        if schema.weighted and not features and schema.rows.used < _FEW_WEIGHTED_ROWS:
            notes.append(
                "Weights add no evidence. If each row stands for many, pass them as counts."
            )
        if screen.counter is not self.counter:
            notes.append(
                f"The columns have so many combinations that a random {len(screen.counter):,} of "
                "the rows were searched and fitted."
            )
        return Findings(
            features=features,
            stop_reason=outcome.stop_reason,
            roles=schema.roles(),
            set_aside=schema.set_aside,
            alternatives={
                names[column]: {names[other]: share for other, share in others.items()}
                for column, others in outcome.alternatives.items()
            },
            leaks={names[column]: tau for column, tau in outcome.leaks().items()},
            unpaired=[names[column] for column in outcome.unpaired.tolist()],
            titles={name: title for name, title in schema.titles.items() if name in features},
            notes=notes,
            class_shares=totals / totals.sum(),
            class_scales=screen.scales,
        )

    @cached_property
    def fitted(self) -> Fitted:
        counter, finished, findings = self.counter, self.outcome.finished, self.findings
        binned = zip(findings.features, finished.rules, finished.views, strict=True)
        columns = {name: ColumnBins.of(counter, rule, view) for name, rule, view in binned}
        sample, predictor, scales = finished.fit.sample, finished.predictor, findings.class_scales
        bins = finished.bins(sample)
        shares = predictor.probabilities(bins)
        plain = brier_score(findings.class_shares, sample.counts, scales)
        rows = shares * (sample.rows * counter.schema.rows.used / sample.rows.sum())[:, None]
        return Fitted(
            bins=Bins(counter.schema.target, counter.schema.classes, columns),
            predictor=predictor,
            tau=max(1 - brier_score(shares, sample.counts, scales) / plain, 0.0) if plain else 0.0,
            importance=importance(predictor, bins, sample.rows, scales),
            expected=[
                sum_rows(column, rows, view.size).round(6)
                for column, view in zip(bins.T, finished.views, strict=True)
            ],
        )

    @cached_property
    def checked(self) -> Checked:
        outcome, names = self.outcome, self.counter.schema.names
        found = validate(
            self.counter,
            self.settings,
            outcome.columns,
            self.seed,
            self.counter.schema.design.has_groups,
        )
        gains, steps = np.diff(found.taus, prepend=0).tolist(), []
        for at, column in enumerate(outcome.columns):
            pick = outcome.stage.picks.get(column)
            steps.append(
                Step(
                    column=names[column],
                    gain=gains[at],
                    tau=found.taus[at],
                    p_value=pick.p_value if pick else None,
                    passed_guard=pick is not None and pick.p_value <= tuning.FALSE_ALARM_RATE,
                    partner=None if not pick or pick.partner is None else names[pick.partner],
                    chosen_in=found.chosen_in[at],
                )
            )
        return Checked(steps, found.held_out)
