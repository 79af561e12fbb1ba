/// <reference lib="dom" />
import { byId } from "./dom.ts";
import { LineReader } from "./lines/line_reader.ts";
import { LineStore, type Port } from "./lines/line_store.ts";
import { CrashPanel } from "./panels/crash_panel.ts";
import { MeshPanel } from "./panels/mesh_panel.ts";
import { PlotPanel } from "./panels/plot_panel.ts";
import { mountSidePanel } from "./panels/side_panel.ts";
import { mountPerson } from "./person/mount.ts";
import { mountSettings } from "./settings.ts";
import { bindKeys } from "./shell/keys.ts";
import { startSession } from "./shell/session.ts";
import { showRate } from "./shell/status_bar.ts";
import { Workspace } from "./shell/workspace.ts";

const store = new LineStore();
const settings = mountSettings(byId("settings-form"), () => workspace.refresh());
const connection = startSession((message) => {
  workspace.receive(message);
  // A marker may take a crash back.
  const hasMarker = message.batches?.some(({ marker }) => marker);
  if (message.ports || message.crashes || hasMarker) crashes.update();
}, () => workspace.draw());
const reader = new LineReader(connection.ask);
const workspace = new Workspace(store, reader, settings, connection);
const portsInView = (): Port[] => workspace.portsInView;
const { goTo } = workspace;
const crashes = new CrashPanel(store.ports, reader, goTo);

mountSidePanel({
  plots: new PlotPanel(reader, portsInView, goTo),
  mesh: new MeshPanel(connection, store.ports, goTo),
  crashes,
});
mountPerson(portsInView);
showRate(store.ports, portsInView);
bindKeys([
  { key: "Escape", label: "Drop all filters", run: () => workspace.dropFilters() },
  { key: "]", label: "Next port", run: () => workspace.stepPort(1) },
  { key: "[", label: "Previous port", run: () => workspace.stepPort(-1) },
  { key: "n", label: "Next error", run: () => workspace.stepError(1) },
  { key: "N", label: "Previous error", run: () => workspace.stepError(-1) },
], () => workspace.selectAll());
byId("log").focus();
