type Rgb = number[];

/** The sixteen colours as backgrounds. They are the same in both themes, as on a terminal. */
const PALETTE = ("000000 c4262e 1c8a4a d9b310 2456c9 a435a8 0f97a8 d5dae2 " +
  "666e7a ff6b70 5fd98f ffe14d 6f9dff e58ae8 6fdcea ffffff").split(" ");
/** What WCAG asks of text, and a little more. */
const ENOUGH = 4.6;

/** A device's background, and its ink moved towards black or white until it can be read there. */
export function legibleOn(paper: string, ink?: string): { backgroundColor: string; color: string } {
  const ground = rgbOf(paper);
  const goal = contrast(ground, [0, 0, 0]) > contrast(ground, [255, 255, 255]) ? 0 : 255;
  const wanted = ink ? rgbOf(ink) : [goal, goal, goal];
  let colour = wanted;
  for (let step = 1; step <= 10 && contrast(ground, colour) < ENOUGH; step++) {
    colour = wanted.map((value) => Math.round(value + (goal - value) * step / 10));
  }
  return { backgroundColor: `rgb(${ground.join(" ")})`, color: `rgb(${colour.join(" ")})` };
}

/** Takes the two forms in `AnsiStyle`: `var(--ansi-3)` and `rgb(1 2 3)`. */
function rgbOf(colour: string): Rgb {
  const numbers = colour.match(/\d+/g)!.map(Number);
  return numbers.length === 3
    ? numbers
    : PALETTE[numbers[0]].match(/../g)!.map((digits) => parseInt(digits, 16));
}

function contrast(a: Rgb, b: Rgb): number {
  const [darker, lighter] = [luminance(a), luminance(b)].sort((x, y) => x - y);
  return (lighter + 0.05) / (darker + 0.05);
}

function luminance(colour: Rgb): number {
  const [red, green, blue] = colour.map((value) =>
    value <= 10 ? value / 255 / 12.92 : ((value / 255 + 0.055) / 1.055) ** 2.4
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}
