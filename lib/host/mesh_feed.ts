import type { MeshWatch } from "../mesh/mesh_watch.ts";
import type { Board } from "../ports/board.ts";
import type { PortRegistry } from "../ports/port_registry.ts";

/** Gives a mesh watch the lines of every board, those that join later too. */
export function feedMesh(registry: PortRegistry, mesh: MeshWatch): void {
  const fed = new WeakSet<Board>();
  const update = (): void => {
    for (const board of registry.boards) {
      if (!fed.has(board)) board.log.subscribe(({ batch }) => batch && mesh.feed(board.id, batch));
      fed.add(board);
      mesh.setCapturing(board.id, board.state === "open");
    }
  };
  registry.onChange(update);
  update();
}
