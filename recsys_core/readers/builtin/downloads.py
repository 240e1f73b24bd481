"""GroupLens's archives, fetched only when asked for by name."""

from collections.abc import Callable
from pathlib import Path

from recsys_core.errors import InputError
from recsys_core.files import default_home, make_private_folder

BASE_URL = "https://files.grouplens.org/datasets/movielens/"
ARCHIVES = {
    "ml-100k": "md5:0e33842e24a9c977be4e0107933c0723",
    "ml-1m": "md5:c4d9eecfca2ab87c1945afe126590906",
    "ml-20m": "md5:cd245b17a1ae2cc31bb14903e1204af3",
}

OnProgress = Callable[[float], object]


class _Progress:
    """The part of a progress bar that pooch calls."""

    def __init__(self, report: OnProgress) -> None:
        self.report, self.total, self.done = report, 0, 0

    def update(self, count: int) -> None:
        before, self.done = self.done, self.done + count
        if self.total and 100 * before // self.total != 100 * self.done // self.total:
            self.report(min(1.0, self.done / self.total))

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        self.report(1.0)


def download(name: str, on_progress: OnProgress | None = None) -> Path:
    import pooch

    url = f"{BASE_URL}{name}.zip"
    progress = _Progress(on_progress) if on_progress else False
    downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=65_536, timeout=20)
    pooch.get_logger().setLevel("WARNING")
    instead = f"Download {url} yourself, then upload {name}.zip or give its path."
    try:
        folder = default_home() / "downloads"
        make_private_folder(folder)  # this may come before the store is first opened
        return Path(
            pooch.retrieve(url, ARCHIVES[name], f"{name}.zip", folder, downloader=downloader)
        )
    except OSError as error:
        raise InputError(
            f"{name} could not be downloaded ({type(error).__name__}). {instead}"
        ) from error
    except ValueError as error:
        raise InputError(
            f"The download of {name} does not match its checksum. {instead}"
        ) from error
