"""The figures of both papers."""

from pathlib import Path
from string import ascii_lowercase

from cobaya import mpi

from cobaya_djs.divergence.measure import jensen_shannon
from cobaya_djs.papers.saini import saini_figures, saini_stems
from cobaya_djs.report.scan import scan
from cobaya_djs.report.style import figure_files, new_figure, save_figure, styled
from cobaya_djs.storage import PathLike, refuse_overwrite, together

_REFERENCE = "cosmology rocks"
_MESSAGES = ("rocks cosmology", "cosmology", "ccooooss", "cos", "rocks", "lgy", "tape")


def _counts(text: str) -> list[int]:
    return [text.count(letter) for letter in ascii_lowercase]


def _letters(stem: Path) -> None:
    """Fig. 1 of Stephens, Vannah & Gleiser 2020."""
    bits = [jensen_shannon(_counts(_REFERENCE), _counts(text), base=2) for text in _MESSAGES]
    figure, panel = new_figure(height=2)
    bars = panel.barh(_MESSAGES, bits)
    panel.bar_label(bars, fmt="%.3f", padding=2)
    panel.invert_yaxis()
    panel.set(xlabel=rf"$\mathcal{{D}}_\mathrm{{JS}}$ from '{_REFERENCE}' [bits]", xlim=(0, 1.2))
    save_figure(figure, stem)


def figures(
    output: PathLike = "results/figures",
    packages_path: str | None = None,
    processes: int | None = None,
    force: bool = False,
) -> str:
    """Write the figures, and return the numbers to set beside the published ones."""
    stephens, saini = Path(output, "stephens"), Path(output, "saini")
    stems = [stephens / "letters", *saini_stems(saini)]
    refuse_overwrite([file for stem in stems for file in figure_files(stem)], force)
    surfaces = scan(output=stephens, packages_path=packages_path, processes=processes, force=force)
    lines = [
        "Stephens, Vannah & Gleiser 2020",
        surfaces.summary(),
        "",
        "Saini 2003 (simulated data)",
    ]
    if mpi.is_main_process():
        with together(), styled():
            _letters(stems[0])
            numbers = saini_figures(saini, force)
        lines += [f"{name}: {value:.3g}" for name, value in numbers.items()]
    return "\n".join(lines)
