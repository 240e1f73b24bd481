"""Record the README's animation from the real app.

python -m scripts.readme_animation
"""

import itertools
import time

from PIL import Image

from scripts.screenshots import IMAGES, capture, first_visit
from tests.driving import set_knob, wait_until_idle

TARGET = IMAGES / "compare.gif"
MOVES = [("factors", 2), ("factors", 128), ("learning_rate", 0.03), ("learning_rate", 0.001)]
MAIN_AREA = {"x": 290, "y": 56, "width": 1140, "height": 690}
SECONDS_TO_READ = 3.0


def record() -> list[tuple[Image.Image, float]]:
    """Each frame, and how long it was on the screen."""
    frames = []
    with first_visit() as page:
        wait_until_idle(page, finished=2)

        def frame() -> tuple[Image.Image, float]:
            return capture(page, MAIN_AREA), time.monotonic()

        for name, value in MOVES:
            page.wait_for_timeout(12_000)  # for the neighbouring positions to fill in
            frames.append((frame()[0], SECONDS_TO_READ))
            set_knob(page, name, value)
            shots = [frame()]
            while not page.locator(".change:has(.outcome)", has_text=f"→ {value}:").count():
                shots.append(frame())
            shots.append(frame())
            frames += [(image, to - at) for (image, at), (_, to) in itertools.pairwise(shots)]
        page.wait_for_timeout(12_000)
        return [*frames[1:], (frame()[0], SECONDS_TO_READ)]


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
