import espnow from "./profiles/espnow.yaml" with { type: "text" };
import meshtastic from "./profiles/meshtastic.yaml" with { type: "text" };
import openthread from "./profiles/openthread.yaml" with { type: "text" };
import painlessmesh from "./profiles/painlessmesh.yaml" with { type: "text" };
import taggedJson from "./profiles/tagged-json.yaml" with { type: "text" };

export interface BuiltInProfile {
  name: string;
  yaml: string;
  /** Each rule needs one of these in its line. They let detection start without parsing YAML. */
  signs: string[];
}

export const BUILT_IN_PROFILES: readonly BuiltInProfile[] = [
  {
    name: "tagged-json",
    yaml: taggedJson,
    signs: [
      "My MAC: ",
      "[Proc-WiFiRx]",
      "[Proc_WiFiTx]",
      "[BypassJson]",
      "[WiFi_Tx",
      "[WiFi_Rx]",
      "[Tx",
      "[Data_Pass]",
    ],
  },
  {
    name: "meshtastic",
    yaml: meshtastic,
    signs: [" nodenum 0x", "Started Tx (id=0x", "Lora RX (id=0x", "Reliable send failed"],
  },
  {
    name: "painlessmesh",
    yaml: painlessmesh,
    signs: [
      "sendSingle(): dest=",
      "sendBroadcast(): msg=",
      "routePackage(): Recvd from ",
      "New Connection, nodeId = ",
    ],
  },
  { name: "espnow", yaml: espnow, signs: ["mode : sta (", " data from: "] },
  {
    name: "openthread",
    yaml: openthread,
    signs: [
      "RLOC16 ",
      "Sent IPv6 ",
      "Failed to send IPv6 ",
      "Received IPv6 ",
      " mesh frame, len:",
    ],
  },
];
