import { checksum } from "../../lib/checksum";
import type { Engine } from "../../model/engine";
import { byPod, type Panel, type Series } from "../../model/monitoring";
import { seriesOf } from "./series";

function memberPanels(of: Series): Panel[] {
    const age = (event: string): string => `time() - max(${of(`quorate_${event}_timestamp_seconds`)})`;
    return [
        [
            "Members",
            "short",
            { serving: `sum(${of("quorate_member_serving")})`, voters: `max(${of("quorate_cluster_voters")})` },
        ],
        ["Leader", "short", byPod(of("quorate_member_leader"))],
        [
            "Volume used",
            "percentunit",
            byPod(`1 - ${of("quorate_volume_free_bytes")} / ${of("quorate_volume_size_bytes")}`),
        ],
        [
            "Certificates' time left",
            "s",
            { "{{secret}}": `min by (secret) (${of("quorate_certificate_expiry_timestamp_seconds")}) - time()` },
        ],
        ["Age of the last backup", "s", { taken: age("last_backup"), verified: age("last_verified_backup") }],
    ];
}

/** The JSON model of one cluster's dashboard. */
export function dashboardOf(engine: Engine, namespace: string, cluster: string): object {
    const of = seriesOf(namespace, cluster);
    const datasource = { type: "prometheus", uid: "${datasource}" };
    const panels = [...memberPanels(of), ...engine.panels(of)];
    return {
        uid: `quorate-${checksum([namespace, cluster])}`,
        title: `${engine.title} ${namespace}/${cluster}`,
        tags: ["quorate", engine.name],
        schemaVersion: 39,
        time: { from: "now-3h", to: "now" },
        refresh: "1m",
        templating: { list: [{ name: "datasource", label: "Data source", type: "datasource", query: "prometheus" }] },
        panels: panels.map(([title, unit, queries], index) => ({
            id: index + 1,
            type: "timeseries",
            title,
            datasource,
            gridPos: { x: (index % 3) * 8, y: Math.floor(index / 3) * 8, w: 8, h: 8 },
            fieldConfig: { defaults: { unit }, overrides: [] },
            targets: Object.entries(queries).map(([legendFormat, expr], number) => ({
                refId: "AB"[number],
                expr,
                legendFormat,
            })),
        })),
    };
}
