// The page's files as text imports: a published package has no folder to read them from.
import fitScript from "@xterm/addon-fit/lib/addon-fit.mjs" with { type: "text" };
import xtermStyle from "@xterm/xterm/css/xterm.css" with { type: "text" };
import xtermScript from "@xterm/xterm/lib/xterm.mjs" with { type: "text" };
import uPlotScript from "uplot/dist/uPlot.iife.min.js" with { type: "text" };
import uPlotStyle from "uplot/dist/uPlot.min.css" with { type: "text" };
import icon from "../../viewer/icon.svg" with { type: "text" };
import page from "../../viewer/index.html" with { type: "text" };
import themeStyle from "../../viewer/styles/theme.css" with { type: "text" };
import portsStyle from "../../viewer/styles/ports.css" with { type: "text" };
import shellStyle from "../../viewer/styles/shell.css" with { type: "text" };
import logStyle from "../../viewer/styles/log.css" with { type: "text" };
import textStyle from "../../viewer/styles/text.css" with { type: "text" };
import panelsStyle from "../../viewer/styles/panels.css" with { type: "text" };
import meshStyle from "../../viewer/styles/mesh.css" with { type: "text" };
import dialogsStyle from "../../viewer/styles/dialogs.css" with { type: "text" };
import narrowStyle from "../../viewer/styles/narrow.css" with { type: "text" };
import personStyle from "../../viewer/styles/person.css" with { type: "text" };
import connection from "../../viewer/connection.ts" with { type: "text" };
import dom from "../../viewer/dom.ts" with { type: "text" };
import format from "../../viewer/format.ts" with { type: "text" };
import lineCounter from "../../viewer/lines/line_counter.ts" with { type: "text" };
import lineReader from "../../viewer/lines/line_reader.ts" with { type: "text" };
import lineStore from "../../viewer/lines/line_store.ts" with { type: "text" };
import merge from "../../viewer/lines/merge.ts" with { type: "text" };
import portNames from "../../viewer/lines/port_names.ts" with { type: "text" };
import search from "../../viewer/lines/search.ts" with { type: "text" };
import searchWorker from "../../viewer/lines/search_worker.ts" with { type: "text" };
import agentBuffer from "../../viewer/log/agent_buffer.ts" with { type: "text" };
import ansi from "../../viewer/log/ansi.ts" with { type: "text" };
import contrast from "../../viewer/log/contrast.ts" with { type: "text" };
import copy from "../../viewer/log/copy.ts" with { type: "text" };
import hexView from "../../viewer/log/hex_view.ts" with { type: "text" };
import lineText from "../../viewer/log/line_text.ts" with { type: "text" };
import logView from "../../viewer/log/log_view.ts" with { type: "text" };
import rowView from "../../viewer/log/row_view.ts" with { type: "text" };
import rowWindow from "../../viewer/log/row_window.ts" with { type: "text" };
import rows from "../../viewer/log/rows.ts" with { type: "text" };
import saveLog from "../../viewer/log/save_log.ts" with { type: "text" };
import unfinishedLines from "../../viewer/log/unfinished_lines.ts" with { type: "text" };
import virtualList from "../../viewer/log/virtual_list.ts" with { type: "text" };
import main from "../../viewer/main.ts" with { type: "text" };
import chart from "../../viewer/panels/chart.ts" with { type: "text" };
import crashCard from "../../viewer/panels/crash_card.ts" with { type: "text" };
import crashPanel from "../../viewer/panels/crash_panel.ts" with { type: "text" };
import meshGraph from "../../viewer/panels/mesh_graph.ts" with { type: "text" };
import meshPanel from "../../viewer/panels/mesh_panel.ts" with { type: "text" };
import plotData from "../../viewer/panels/plot_data.ts" with { type: "text" };
import plotPanel from "../../viewer/panels/plot_panel.ts" with { type: "text" };
import series from "../../viewer/panels/series.ts" with { type: "text" };
import sidePanel from "../../viewer/panels/side_panel.ts" with { type: "text" };
import link from "../../viewer/person/link.ts" with { type: "text" };
import mount from "../../viewer/person/mount.ts" with { type: "text" };
import questions from "../../viewer/person/questions.ts" with { type: "text" };
import sendBox from "../../viewer/person/send_box.ts" with { type: "text" };
import terminalView from "../../viewer/person/terminal_view.ts" with { type: "text" };
import poller from "../../viewer/poller.ts" with { type: "text" };
import settings from "../../viewer/settings.ts" with { type: "text" };
import filterBar from "../../viewer/shell/filter_bar.ts" with { type: "text" };
import keys from "../../viewer/shell/keys.ts" with { type: "text" };
import logPane from "../../viewer/shell/log_pane.ts" with { type: "text" };
import notice from "../../viewer/shell/notice.ts" with { type: "text" };
import portList from "../../viewer/shell/port_list.ts" with { type: "text" };
import session from "../../viewer/shell/session.ts" with { type: "text" };
import statusBar from "../../viewer/shell/status_bar.ts" with { type: "text" };
import workspace from "../../viewer/shell/workspace.ts" with { type: "text" };
import lineDetails from "../analysis/line_details.ts" with { type: "text" };
import plotValues from "../analysis/plot_values.ts" with { type: "text" };
import savedText from "../analysis/saved_text.ts" with { type: "text" };
import errors from "../common/errors.ts" with { type: "text" };
import escapePattern from "../common/escape_pattern.ts" with { type: "text" };
import rpc from "../common/rpc.ts" with { type: "text" };
import sorted from "../common/sorted.ts" with { type: "text" };
import time from "../common/time.ts" with { type: "text" };
import lineRules from "./line_rules.ts" with { type: "text" };

/** By URL path. A module has the path of its file, so that its relative imports lead to the others. */
export const PAGE_FILES: Readonly<Record<string, string>> = {
  "/index.html": page,
  "/viewer/icon.svg": icon,
  "/uplot.js": uPlotScript,
  "/xterm.js": xtermScript,
  "/xterm-fit.js": fitScript,
  "/styles.css": [
    uPlotStyle,
    themeStyle,
    portsStyle,
    shellStyle,
    logStyle,
    textStyle,
    panelsStyle,
    meshStyle,
    dialogsStyle,
    narrowStyle,
    xtermStyle,
    personStyle,
  ].join("\n"),
  "/viewer/connection.ts": connection,
  "/viewer/dom.ts": dom,
  "/viewer/format.ts": format,
  "/viewer/lines/line_counter.ts": lineCounter,
  "/viewer/lines/line_reader.ts": lineReader,
  "/viewer/lines/line_store.ts": lineStore,
  "/viewer/lines/merge.ts": merge,
  "/viewer/lines/port_names.ts": portNames,
  "/viewer/lines/search.ts": search,
  "/viewer/lines/search_worker.ts": searchWorker,
  "/viewer/log/agent_buffer.ts": agentBuffer,
  "/viewer/log/ansi.ts": ansi,
  "/viewer/log/contrast.ts": contrast,
  "/viewer/log/copy.ts": copy,
  "/viewer/log/hex_view.ts": hexView,
  "/viewer/log/line_text.ts": lineText,
  "/viewer/log/log_view.ts": logView,
  "/viewer/log/row_view.ts": rowView,
  "/viewer/log/row_window.ts": rowWindow,
  "/viewer/log/rows.ts": rows,
  "/viewer/log/save_log.ts": saveLog,
  "/viewer/log/unfinished_lines.ts": unfinishedLines,
  "/viewer/log/virtual_list.ts": virtualList,
  "/viewer/main.ts": main,
  "/viewer/panels/chart.ts": chart,
  "/viewer/panels/crash_card.ts": crashCard,
  "/viewer/panels/crash_panel.ts": crashPanel,
  "/viewer/panels/mesh_graph.ts": meshGraph,
  "/viewer/panels/mesh_panel.ts": meshPanel,
  "/viewer/panels/plot_data.ts": plotData,
  "/viewer/panels/plot_panel.ts": plotPanel,
  "/viewer/panels/series.ts": series,
  "/viewer/panels/side_panel.ts": sidePanel,
  "/viewer/person/link.ts": link,
  "/viewer/person/mount.ts": mount,
  "/viewer/person/questions.ts": questions,
  "/viewer/person/send_box.ts": sendBox,
  "/viewer/person/terminal_view.ts": terminalView,
  "/viewer/poller.ts": poller,
  "/viewer/settings.ts": settings,
  "/viewer/shell/filter_bar.ts": filterBar,
  "/viewer/shell/keys.ts": keys,
  "/viewer/shell/log_pane.ts": logPane,
  "/viewer/shell/notice.ts": notice,
  "/viewer/shell/port_list.ts": portList,
  "/viewer/shell/session.ts": session,
  "/viewer/shell/status_bar.ts": statusBar,
  "/viewer/shell/workspace.ts": workspace,
  "/lib/analysis/line_details.ts": lineDetails,
  "/lib/analysis/plot_values.ts": plotValues,
  "/lib/analysis/saved_text.ts": savedText,
  "/lib/common/errors.ts": errors,
  "/lib/common/escape_pattern.ts": escapePattern,
  "/lib/common/rpc.ts": rpc,
  "/lib/common/sorted.ts": sorted,
  "/lib/common/time.ts": time,
  "/lib/web/line_rules.ts": lineRules,
};
