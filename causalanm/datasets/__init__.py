"""Example data. `datasets/README.md` in the source tree gives their provenance."""

from pathlib import Path

import pandas as pd

from causalanm.datasets.simulation import random_dag, simulate

__all__ = ["load_weather", "random_dag", "simulate"]


def _folder() -> Path:
    """A wheel carries the files inside this package; a checkout keeps them at its top."""
    here = Path(__file__).parent
    return here / "files" if (here / "files").is_dir() else here.parents[1] / "datasets"


def load_weather(extended: bool = False) -> pd.DataFrame:
    """Altitude (m), Temperature (°C) and Sunshine (hours a year) at 349 German weather stations.

    The data are the Deutscher Wetterdienst's, as compiled by Mooij et al. (2016).

    Parameters
    ----------
    extended : bool, default False
        Whether to add Precipitation (mm a year), Longitude and Latitude (degrees).

    Returns
    -------
    DataFrame
        A row for each station.

    Raises
    ------
    FileNotFoundError
        If the package was installed without its data files.

    See Also
    --------
    simulate : Draw rows from a random model on a DAG.

    Examples
    --------
    >>> load_weather().shape
    (349, 3)
    """
    weather = pd.read_csv(_folder() / "weather.csv")
    return weather if extended else weather[["Altitude", "Temperature", "Sunshine"]].copy()
