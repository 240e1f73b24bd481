"""Record the README's animation from the real app.

python -m scripts.readme_animation
"""

import itertools
import time

from PIL import Image
from playwright.sync_api import Locator

from scripts.screenshots import IMAGES, LAPTOP, capture, first_visit
from tests.driving import chart, set_knob

TARGET = IMAGES / "compare.gif"
MOVES = [("factors", 2), ("factors", 16), ("layers", "none"), ("bucket_size", 300)]
MAIN_AREA = {"x": 272, "y": 56, "width": 1000, "height": 620}
SECONDS_TO_READ = 4.0


def record() -> list[tuple[Image.Image, float]]:
    """Each frame, and how long it was on the screen. The opening race comes first."""
    frames = []
    with first_visit(viewport=LAPTOP) as page:

        def frame() -> tuple[Image.Image, float]:
            return capture(page, MAIN_AREA), time.monotonic()

        def film_until(sentence: Locator) -> None:
            shots = [frame()]
            while not sentence.count():
                shots.append(frame())
            shots.append(frame())
            frames.extend((image, to - at) for (image, at), (_, to) in itertools.pairwise(shots))
            page.wait_for_timeout(20_000)  # for the neighbouring positions to fill in
            frames.append((frame()[0], SECONDS_TO_READ))

        chart(page, "score").locator(".line").first.wait_for(state="attached")
        film_until(page.locator(".change", has_text="is ahead"))
        for name, value in MOVES:
            set_knob(page, name, value)
            film_until(page.locator(".change:has(.outcome)", has_text=f"→ {value}:"))
    return frames


def save(frames: list[tuple[Image.Image, float]]) -> None:
    """One palette for all frames, so that only what changes is stored."""
    images = [image for image, _ in frames]
    strip = Image.new("RGB", (images[0].width, images[0].height * len(images)))
    for number, image in enumerate(images):
        strip.paste(image, (0, number * image.height))
    palette = strip.quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *others = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    durations = [round(1000 * seconds) for _, seconds in frames]
    first.save(TARGET, save_all=True, append_images=others, duration=durations, loop=0)


if __name__ == "__main__":
    save(record())
