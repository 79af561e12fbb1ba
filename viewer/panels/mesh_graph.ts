/// <reference lib="dom" />
import type { MeshChain, MeshNode, TopologySnapshot } from "../../lib/mesh/snapshot.ts";
import type { Port } from "../lines/line_store.ts";

interface Point {
  x: number;
  y: number;
}

interface Edge {
  from: string;
  to: string;
  /** A link is one radio hop that a line names. A route is end to end, whatever lay between. */
  kind: "link" | "route";
  label: string;
  title: string;
  lossy: boolean;
}

const WIDTH = 400;
const HEIGHT = 270;
const MAX_NODES = 24;
const MAX_LABELLED_EDGES = 12;
const NODE_RADIUS = 9;
const BENDS = { link: 16, route: 44 };

function shape(tag: string, attributes: object, ...children: (Node | string)[]): SVGElement {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/** Nodes on a ring, so that none moves while traffic flows. `chain` is picked out. */
export function drawMesh(
  snapshot: TopologySnapshot,
  chain: MeshChain | undefined,
  ports: ReadonlyMap<string, Port>,
): SVGElement[] {
  const edges = edgesOf(snapshot);
  const members = snapshot.nodes.filter(({ id, addresses }) =>
    addresses.length > 0 || edges.some(({ from, to }) => from === id || to === id)
  );
  const nodes = members.slice(0, MAX_NODES);
  const places = new Map(nodes.map(({ id }, index) => [id, placeOnRing(index, nodes.length)]));
  const drawn = edges.filter(({ from, to }) => from !== to && places.has(from) && places.has(to));
  const more = members.length - nodes.length;
  return [
    ...drawn.map((edge) => {
      const picked = chain !== undefined && isPartOf(edge, chain);
      const look = picked ? "picked" : chain ? "faded" : "";
      const labelled = picked || drawn.length <= MAX_LABELLED_EDGES;
      return drawEdge(edge, [places.get(edge.from)!, places.get(edge.to)!], look, labelled);
    }),
    ...nodes.map((node) => drawNode(node, places.get(node.id)!, ports.get(node.port ?? "")?.hue)),
    ...more > 0 ? [shape("text", { x: 44, y: HEIGHT - 6 }, `and ${more} more`)] : [],
  ];
}

function placeOnRing(index: number, count: number): Point {
  const angle = 2 * Math.PI * index / count - (count === 2 ? Math.PI : Math.PI / 2);
  // A triangle stands high in its ring.
  const middle = HEIGHT / 2 + (count === 3 ? 26 : 0);
  return { x: WIDTH / 2 + 150 * Math.cos(angle), y: middle + 104 * Math.sin(angle) };
}

function edgesOf({ links, routes }: TopologySnapshot): Edge[] {
  const loss = (lost: number, arrived: number): string =>
    lost > 0 ? `${Math.ceil(100 * lost / (lost + arrived))}% lost` : "";
  const hops = links.map(({ from, to, received, lost, rssi }): Edge => ({
    from,
    to,
    kind: "link",
    label: [rssi && `${rssi.last} dBm`, loss(lost, received)].filter(Boolean).join(", "),
    title: `Radio link: ${received} received, ${lost} lost` +
      (rssi ? `, ${rssi.min} to ${rssi.max} dBm` : ""),
    lossy: lost > received / 10,
  }));
  const ends = routes
    .filter((route) => !links.some(({ from, to }) => from === route.from && to === route.to))
    .map(({ from, to, delivered, lost }): Edge => ({
      from,
      to,
      kind: "route",
      label: loss(lost, delivered),
      title: `End to end: ${delivered} delivered, ${lost} lost`,
      lossy: lost > delivered / 10,
    }));
  return [...ends, ...hops];
}

function isPartOf({ from, to }: Edge, chain: MeshChain): boolean {
  if (chain.hops.length === 0) return chain.from === from && chain.to.includes(to);
  return chain.hops.some((hop) => hop.from === from && hop.to === to);
}

function drawEdge(edge: Edge, [a, b]: Point[], look: string, labelled: boolean): SVGElement {
  // Each direction bends to its own side.
  const length = Math.hypot(b.x - a.x, b.y - a.y);
  const aside = (distance: number): Point => ({
    x: (a.x + b.x) / 2 + (a.y - b.y) / length * distance,
    y: (a.y + b.y) / 2 + (b.x - a.x) / length * distance,
  });
  const bend = aside(BENDS[edge.kind]);
  const shortOf = ({ x, y }: Point): string => {
    const share = (NODE_RADIUS + 5) / Math.hypot(bend.x - x, bend.y - y);
    return `${x + (bend.x - x) * share} ${y + (bend.y - y) * share}`;
  };
  const { x, y } = aside(BENDS[edge.kind] / 2 + 11);
  const slope = Math.atan((b.y - a.y) / (b.x - a.x)) * 180 / Math.PI;
  return shape(
    "g",
    { class: `edge ${edge.kind} ${look} ${edge.lossy ? "lossy" : ""}` },
    shape("title", {}, edge.title),
    shape("path", { d: `M${shortOf(a)} Q${bend.x} ${bend.y} ${shortOf(b)}` }),
    shape(
      "text",
      { transform: `translate(${x} ${y}) rotate(${slope})` },
      labelled ? edge.label : "",
    ),
  );
}

function drawNode(node: MeshNode, { x, y }: Point, hue: string = "0"): SVGElement {
  const { label, addresses, capturing, port } = node;
  const state = capturing ? "captured" : port ? "not being captured" : "not on the bench";
  const group = shape(
    "g",
    { class: capturing ? "node" : "node absent", transform: `translate(${x} ${y})` },
    shape("title", {}, [label, ...addresses, state].join(" · ")),
    shape("circle", { r: NODE_RADIUS }),
    shape("text", { y: y < HEIGHT / 2 - 1 ? -19 : 21 }, label.slice(0, 18)),
  );
  group.style.setProperty("--hue", hue);
  return group;
}
