"""Things that look like cracks and are not. The public sets have few of them."""

import cv2
import numpy as np

from mmcrack.measure.marker import marker_image
from mmcrack.synthetic.canvas import Canvas, blur, shifted
from mmcrack.synthetic.surfaces import cast_edge_shadow


def add_joints(canvas: Canvas) -> None:
    """Add straight lines: formwork seams, saw cuts, tile edges. The panels between them may differ in tone."""
    rng, angle = canvas.rng, canvas.angle()
    width, depth = canvas.log_uniform(0.8, 8), canvas.log_uniform(0.1, 0.65)
    wobble = canvas.noise(3, 14) * rng.uniform(0, 0.3 + 0.05 * width)
    strength = (depth * (1 + rng.uniform(0.05, 0.5) * canvas.noise(5, 30))).clip(0, 0.75)
    gain = np.ones(canvas.shape, np.float32)
    for _ in range(rng.choice([1, 1, 2, 3, 4])):
        turn = np.pi / 2 * canvas.chance(0.3) + rng.normal(0, 0.01)
        along, across = canvas.axes(canvas.point(), angle + turn)
        across += wobble
        present = (along * 0.3).clip(0, 1) if canvas.chance(0.2) else 1.0
        gain *= 1 - present * strength * (width / 2 + 0.5 - np.abs(across)).clip(0, 1)
        if canvas.chance(0.5):  # a lit ridge beside it
            gain *= 1 + present * strength * rng.uniform(0.1, 0.5) * (width / 2 + 0.5 - np.abs(across - width)).clip(
                0, 1
            )
        if canvas.chance(0.5):
            gain *= 1 + rng.normal(0, 0.07) * across.clip(-1, 1)
    canvas.shade(blur(gain, rng.uniform(0.4, 1.1)))


def add_band(canvas: Canvas) -> None:
    """Add a straight band: a road marking, a pipe, a frame, a deep shadow or the edge of the structure."""
    rng = canvas.rng
    _, across = canvas.axes(canvas.point(), canvas.angle())
    across += canvas.noise(4, 16) * rng.uniform(0, 0.4)
    opacity = blur((canvas.log_uniform(7, 120) - np.abs(across)).clip(0, 1), rng.uniform(0.4, 2))
    colour = rng.choice([15, 40, 90, 230]) * rng.uniform(0.8, 1.1, 3)
    canvas.cover(opacity * rng.uniform(0.75, 1), colour)


def add_cable(canvas: Canvas) -> None:
    """Add a smooth curve of even width: a wire with its shadow, or a pen line."""
    rng, t = canvas.rng, np.linspace(0, 1, 48)[:, None]
    a, b, c, d = (canvas.point(margin) for margin in (-0.5, 0, 0, -0.5))
    path = (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
    opacity = blur(canvas.stroke(path, canvas.log_uniform(1.5, 7)), rng.uniform(0.4, 1))
    if canvas.chance(0.5):
        canvas.shade(1 - rng.uniform(0.1, 0.4) * blur(shifted(opacity, rng.normal(0, 4, 2)), 1.5))
    canvas.cover(opacity, rng.uniform(10, 70) * np.ones(3) if canvas.chance(0.5) else rng.uniform(10, 230, 3))


def add_stains(canvas: Canvas) -> None:
    """Add damp patches, peeled paint or the shadows of leaves."""
    rng, size = canvas.rng, canvas.log_uniform(25, 120)
    field = canvas.noise(size) + 0.3 * canvas.noise(size / 3) + 0.1 * canvas.noise(size / 9)
    patches = ((field - rng.uniform(0, 1.2)) * canvas.log_uniform(1.5, 25)).clip(0, 1)
    canvas.shade(1 - patches * rng.uniform(-0.25, 0.55))


def add_streaks(canvas: Canvas) -> None:
    """Add vertical streaks: water marks on a wall, brush marks, or the grain of boards."""
    width = canvas.log_uniform(2, 12)
    streaks = canvas.noise(width, 3 * width, stretch=canvas.rng.uniform(8, 40))
    canvas.shade(1 - canvas.rng.uniform(0.03, 0.16) * streaks.clip(-0.5, 3))


def add_pores(canvas: Canvas) -> None:
    """Add small holes: air voids, tie holes or chips."""
    rng, holes = canvas.rng, np.zeros(canvas.shape, np.uint8)
    size = canvas.log_uniform(1, 12)
    for _ in range(rng.integers(1, 2 + int(60 / size**1.5))):
        radii = np.ceil(size * rng.uniform(0.5, 1.3, 2)).astype(int).tolist()
        cv2.ellipse(holes, canvas.point().astype(int).tolist(), radii, rng.uniform(0, 180), 0, 360, (1,), -1)
    depth = (rng.uniform(0.25, 0.8) + 0.12 * canvas.noise(4)).clip(0, 0.95)
    canvas.shade(1 - blur(holes.astype(np.float32), 0.8) * depth)


def add_writing(canvas: Canvas) -> None:
    """Add a few random letters, like survey marks or graffiti."""
    rng, ink = canvas.rng, np.zeros(canvas.shape, np.uint8)
    text = "".join(map(chr, rng.integers(48, 123, rng.integers(2, 8))))
    place = (canvas.point() * [0.6, 1]).astype(int).tolist()
    cv2.putText(ink, text, place, int(rng.choice([0, 3, 6])), canvas.log_uniform(0.5, 3), (255,), 1, cv2.LINE_AA)
    canvas.cover(ink / np.float32(255) * rng.uniform(0.5, 1), rng.uniform(0, 160, 3) * rng.random())


def add_plants(canvas: Canvas) -> None:
    """Add a tuft of grass or leaves, with the dark gaps between them."""
    rng, root = canvas.rng, canvas.point()
    size, green = canvas.log_uniform(15, 70), np.array([rng.uniform(70, 150), 140, rng.uniform(25, 80)])
    leaves = np.zeros((*canvas.shape, 4), np.uint8)
    slender = canvas.log_uniform(0.03, 0.35)
    for light in np.linspace(0.15, 1.2, rng.integers(15, 60)):
        radii = (int(size * rng.uniform(0.2, 0.7)), int(size * slender * rng.uniform(0.3, 0.8)) + 1)
        centre = (root + rng.normal(0, size / 2, 2)).astype(int).tolist()
        cv2.ellipse(leaves, centre, radii, rng.uniform(0, 180), 0, 360, [*(green * light).tolist(), 255], -1)
    canvas.cover(blur(leaves[..., 3] / np.float32(255), 0.6), leaves[..., :3])


def add_marker(canvas: Canvas) -> None:
    """Add a printed scale marker."""
    rng, zoom = canvas.rng, canvas.log_uniform(0.4, 3)
    marker = marker_image(10, int(rng.integers(3))).astype(np.float32)
    placing = cv2.getRotationMatrix2D((0, 0), np.degrees(canvas.angle()), zoom)
    placing[:, 2] = canvas.point() - placing[:, :2] @ [40, 40]
    ink, paper = (cv2.warpAffine(layer, placing, canvas.shape[::-1]) for layer in (marker, np.ones_like(marker)))
    canvas.cover(paper, (ink * rng.uniform(0.6, 0.9) + 25)[..., None])


def add_graffiti(canvas: Canvas) -> None:
    """Add looping strokes of spray paint or chalk. Only a brightly coloured one may be as thin as a crack."""
    rng, is_black = canvas.rng, canvas.chance(0.45)
    for _ in range(rng.integers(1, 4)):
        corners = canvas.point() + rng.normal(0, canvas.log_uniform(25, 110), (rng.integers(4, 10), 2)).cumsum(axis=0)
        path = cv2.resize(corners, (2, 14 * len(corners)), interpolation=cv2.INTER_CUBIC)
        width = canvas.log_uniform(5, 28) if is_black else canvas.log_uniform(2, 24)
        opacity = blur(canvas.stroke(path, width), 0.5 + width * rng.uniform(0.03, 0.2))
        opacity *= (rng.uniform(0.6, 1.1) + rng.uniform(0, 0.2) * canvas.noise(2, 20)).clip(0, 1)
        hue = cv2.cvtColor(
            np.array([[[rng.integers(180), rng.integers(130, 256), rng.integers(110, 250)]]], np.uint8),
            cv2.COLOR_HSV2RGB,
        )
        canvas.cover(opacity, rng.uniform(10, 60) * np.ones(3) if is_black else hue[0, 0])


def add_shadow(canvas: Canvas) -> None:
    """Add the shadow of an edge, a post or a railing."""
    rng = canvas.rng
    _, across = canvas.axes(canvas.point(), canvas.angle())
    across += canvas.noise(5, 25) * rng.uniform(0, 0.8)
    width = canvas.log_uniform(8, 400)
    if canvas.chance(0.25):
        across %= width * rng.uniform(2, 6)
    inside = np.minimum(across, width - across).clip(0, 1)
    canvas.shade(1 - rng.uniform(0.25, 0.75) * blur(inside, canvas.log_uniform(0.8, 5)))


def add_grooves(canvas: Canvas) -> None:
    """Add many parallel lines, as on grooved concrete, extruded brick, louvres and board-marked walls."""
    rng, pitch = canvas.rng, canvas.log_uniform(5, 36)
    _, across = canvas.axes(canvas.point(), canvas.angle())
    across += canvas.noise(4, 40) * rng.uniform(0, 0.4)
    grooves = (pitch * rng.uniform(0.08, 0.22) + 0.5 - np.abs(across % pitch - pitch / 2)).clip(0, 1)
    patch = ((canvas.noise(150) + rng.uniform(0, 1.5)) * 6).clip(0, 1)
    depth = (rng.uniform(0.15, 0.7) * (1 + rng.uniform(0, 0.35) * canvas.noise(8, 40))).clip(0, 0.85)
    canvas.shade(1 - blur(grooves, rng.uniform(0.5, 1.2)) * patch * depth)


def add_moss(canvas: Canvas) -> None:
    """Add moss, lichen or dirt, which gathers in the dark hollows of the surface."""
    rng, grey = canvas.rng, blur(canvas.grey(), 1.5)
    hollows = cv2.blur(grey, (31, 31)) - grey
    growth = hollows / (hollows.std() + 1) + 0.7 * canvas.noise(90) + 0.5 * canvas.noise(2.5, 7)
    colour = np.array([rng.uniform(0.7, 1.05), 1, rng.uniform(0.3, 0.8)]) * rng.uniform(45, 125)
    canvas.cover(((growth - rng.uniform(0.5, 1.5)) * 1.5).clip(0, 0.9) * (canvas.label != 1), colour)


def add_worn_joint(canvas: Canvas) -> None:
    """Add a saw cut or a seam with chipped and dirty edges. It differs from a crack only in being exactly straight."""
    rng, width = canvas.rng, canvas.log_uniform(1.3, 6)
    _, across = canvas.axes(canvas.point(0.1), canvas.angle())
    half = width / 2 * np.exp(rng.uniform(0.1, 0.45) * canvas.noise(4, 12, 50))
    line = blur((half + 0.5 - np.abs(across)).clip(0, 1), rng.uniform(0.5, 1.4))
    canvas.shade(1 - line * (rng.uniform(0.2, 0.75) * (1 + rng.uniform(0.1, 0.4) * canvas.noise(5, 40))).clip(0, 0.9))
    canvas.shade(1 + rng.normal(0, 0.08) * np.exp(-np.abs(across) / rng.uniform(4, 15)))


def add_spall(canvas: Canvas) -> None:
    """Add a patch where paint, plaster or concrete has fallen off."""
    rng, size = canvas.rng, canvas.log_uniform(15, 110)
    along, across = canvas.axes(canvas.point(0.1), canvas.angle())
    distance = (
        np.hypot(along / rng.uniform(1, 2), across) / size + 0.2 * canvas.noise(size, size / 3) + 0.03 * canvas.noise(5)
    )
    hollow = ((1 - distance) * size).clip(0, 1)
    colour = (
        canvas.image.mean(axis=(0, 1)) * rng.uniform(0.35, 1.25) * (1 + rng.normal(0.04, 0.06) * np.array([1, 0, -1]))
    )
    canvas.cover(hollow * rng.uniform(0.72, 0.9), colour)
    canvas.shade(1 + hollow * rng.uniform(0.03, 0.2) * canvas.noise(3, 8, 20))
    if canvas.chance(0.7):
        cast_edge_shadow(canvas, 1 - hollow, canvas.angle())


def add_runs(canvas: Canvas) -> None:
    """Add soft trails of dirty water, rust or lime that run down a wall."""
    rng, angle = canvas.rng, canvas.angle()
    trails = np.zeros(canvas.shape, np.float32)
    sway = canvas.noise(40, 120) * rng.uniform(0, 2.5) + canvas.noise(3, 8) * rng.uniform(0, 1)
    for _ in range(rng.integers(1, 6)):
        along, across = canvas.axes(canvas.point(), angle)
        fading = (along / 8).clip(0, 1) * (1 - along / rng.uniform(120, 700)).clip(0, 1)
        trails += fading * np.exp(-(((across + sway) / canvas.log_uniform(2.5, 16)) ** 2))
    colours = [(35, 35, 30), (35, 35, 30), (125, 65, 30), (235, 235, 225)]
    canvas.cover((trails * (rng.uniform(0.35, 0.8) + 0.12 * canvas.noise(3, 12))).clip(0, 0.69), rng.choice(colours))


_SHARES = {
    add_joints: 7,
    add_band: 2,
    add_cable: 1,
    add_stains: 3,
    add_streaks: 2,
    add_pores: 2,
    add_writing: 1,
    add_plants: 1,
    add_marker: 0.4,
}


def add_clutter(canvas: Canvas, cables: bool = True) -> None:
    """Add one kind of clutter from `_SHARES`, chosen at random."""
    shares = np.array([share * (cables or kind is not add_cable) for kind, share in _SHARES.items()])
    list(_SHARES)[canvas.rng.choice(len(shares), p=shares / shares.sum())](canvas)
