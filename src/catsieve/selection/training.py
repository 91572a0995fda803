"""A search of some coded rows, as the parts of a profile. Each is worked out on first use."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from catsieve import tuning
from catsieve.arrays import sum_rows
from catsieve.coding.columns.codes import Ordered
from catsieve.coding.target import label_text
from catsieve.counting.counter import Counter
from catsieve.fitting.validation import Validation, Validator
from catsieve.model.attribution import importance
from catsieve.model.bins import Bins, ColumnBins
from catsieve.model.predictor import Predictor
from catsieve.model.record import Checked, Findings, Fitted, Step
from catsieve.model.stability import score_bands
from catsieve.runtime.blas import serial_blas
from catsieve.selection.leaks import find_leaks
from catsieve.selection.outcome import Outcome, search_columns
from catsieve.selection.steps import Path
from catsieve.selection.stepwise import Settings

logger = logging.getLogger("catsieve")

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
        outcome, schema, leaks = self.outcome, self.counter.schema, find_leaks(self.outcome.stage)
        names, notes, screen = schema.names, list(self.notes), outcome.stage.screen
        features = [names[column] for column in outcome.columns]
        if schema.weighted and not features and schema.rows.used < _FEW_WEIGHTED_ROWS:
            notes.append(
                "Weights add no evidence. If each row stands for many, pass them as counts."
            )
        if len(outcome.counter) < len(self.counter):
            notes.append(
                f"The columns have so many combinations that a random {len(outcome.counter):,} of "
                "the rows were searched and fitted."
            )
        if bounds := outcome.target.held_within:
            notes.append(
                "A few values of the target lie far from all the others. In fitting they were held "
                f"between {bounds[0]:.6g} and {bounds[1]:.6g}."
            )
        notes += [
            f"{label_text(names[column])} was left out: it has no effect in the direction or the "
            "bins that it is allowed."
            for column in outcome.idle
        ]
        card = self.settings.shaping.card
        is_nominal = schema.kind == "ordered" and not screen.target.yardstick.is_cumulative
        return Findings(
            features=features,
            stop_reason=outcome.stop_reason,
            roles=schema.roles(),
            set_aside=schema.set_aside,
            alternatives={
                names[column]: {names[other]: share for other, share in others.items()}
                for column, others in outcome.alternatives.items()
            },
            leaks={names[column]: tau for column, _, tau in leaks},
            unpaired=[names[column] for column in outcome.unpaired.tolist()],
            titles={name: title for name, title in schema.titles.items() if name in features},
            notes=notes,
            class_shares=outcome.target.plain,
            class_scales=screen.target.yardstick.scales,
            kind="scale" if is_nominal else schema.kind,
            design=schema.design,
            scaling=card.scaling if card else None,
            leak_kinds={names[column]: kind for column, kind, _ in leaks},
            dates={
                names[column]: (float(coding.low[len(coding.words)]), float(coding.high[-1]))
                for column in outcome.columns
                if isinstance(coding := schema.codings[column], Ordered) and coding.is_date
            },
        )

    @cached_property
    def bins(self) -> Bins:
        counter, finished, findings = self.counter, self.outcome.finished, self.findings
        binned = zip(findings.features, finished.rules, finished.views, strict=True)
        return Bins(
            counter.schema.target,
            [] if self.predictor.bounds else counter.schema.classes,
            {name: ColumnBins.of(counter, rule, view) for name, rule, view in binned},
            kind=findings.kind,
            event=self.settings.shaping.event,
        )

    @property
    def predictor(self) -> Predictor:
        return self.outcome.finished.predictor

    @cached_property
    @serial_blas()
    def fitted(self) -> Fitted:
        counter, finished, findings = self.counter, self.outcome.finished, self.findings
        sample, predictor = finished.fit.sample, finished.predictor
        bins, weight = sample.cells.binned(finished.views), sample.weight[:, 0]
        means = predictor.means(bins)
        tau = sample.tau(sample.target.by_field(means))
        sizes = weight * counter.schema.rows.used / sample.all_rows
        rows = means * sizes[:, None]
        return Fitted(
            bins=self.bins,
            predictor=predictor,
            tau=max(round(tau, 6), 0.0),
            importance=importance(predictor, bins, weight, findings.yardstick),
            expected=[
                sum_rows(column, rows, view.size)
                for column, view in zip(bins.T, finished.views, strict=True)
            ],
            score_bands=score_bands(means, sizes),
        )

    @cached_property
    def checked(self) -> Checked:
        outcome, names = self.outcome, self.counter.schema.names
        found = self._validate(self.settings, outcome.columns)
        paths: list[Path] = found.notes
        taus = 1 - np.sum([path.errors for path in paths], 0) / (found.score.losses[1] or np.nan)
        taus = [*taus.tolist(), found.held_out.tau]
        gains, steps = np.diff(taus, prepend=0).tolist(), []
        for at, column in enumerate(outcome.columns):
            pick = outcome.stage.picks.get(column)
            steps.append(
                Step(
                    column=names[column],
                    gain=gains[at],
                    tau=taus[at],
                    p_value=pick.verdict.p_value if pick else None,
                    passed_guard=pick is not None
                    and pick.verdict.p_value <= tuning.FALSE_ALARM_RATE,
                    partner=None if not pick or pick.partner is None else names[pick.partner],
                    chosen_in=float(np.mean([column in path.columns for path in paths])),
                )
            )
        return Checked(steps, replace(found.held_out, tau_without_leaks=self._without_leaks()))

    def _without_leaks(self) -> float | None:
        leaks = [self.counter.schema.positions[name] for name in self.findings.leaks]
        if not set(leaks) & set(self.outcome.columns):
            return None
        logger.info("Searching again without the possible leaks")
        keep = tuple(column for column in self.settings.keep if column not in leaks)
        settings = replace(self.settings, k=None, keep=keep, barred=(*self.settings.barred, *leaks))
        columns = search_columns(self.counter, settings).columns if self.findings.dates else []
        return self._validate(settings, columns).held_out.tau

    def _validate(self, settings: Settings, columns: list[int]) -> Validation:
        learn, note = partial(search_columns, settings=settings), partial(Path.of, columns)
        dates = columns if settings.checks_dates else []
        return Validator(self.counter, learn, note).check(self.seed, settings.time, dates)
