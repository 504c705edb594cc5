import assert from "node:assert/strict";
import { exposition } from "../../agent/core/exposition";
import { statusSample, variableSample } from "../../agent/engines/mysql/metrics";

describe("metrics", () => {
    const lines = (convert, values: Record<string, string>) =>
        exposition(Object.entries(values).map(([Variable_name, Value]) => convert({ Variable_name, Value })))
            .trimEnd()
            .split("\n");

    it("have mysqld_exporter's names, and leave out what is no number", () => {
        const status = {
            Com_select: "7",
            Compression: "OFF",
            Com_show_status: "1",
            Innodb_buffer_pool_pages_dirty: "2",
            Innodb_buffer_pool_pages_flushed: "3",
            Innodb_buffer_pool_pages_free: "4",
            Innodb_rows_read: "5",
            Ssl_cipher: "",
            Ssl_version: "TLSv1.3",
        };
        assert.deepEqual(lines(statusSample, status), [
            "mysql_global_status_buffer_pool_dirty_pages 2",
            'mysql_global_status_buffer_pool_page_changes_total{operation="flushed"} 3',
            'mysql_global_status_buffer_pool_pages{state="free"} 4',
            'mysql_global_status_commands_total{command="select"} 7',
            'mysql_global_status_commands_total{command="show_status"} 1',
            "mysql_global_status_compression 0",
            'mysql_global_status_innodb_row_ops_total{operation="read"} 5',
        ]);
        assert.deepEqual(
            lines(variableSample, {
                read_only: "ON",
                "validate_password.length": "8",
                datadir: "/d",
                version: "8.4.2",
            }),
            [
                "mysql_global_variables_read_only 1",
                "mysql_global_variables_validate_password_length 8",
                'mysql_version_info{version="8.4.2"} 1',
            ],
        );
    });

    it("keep a label's text as text", () => {
        assert.equal(exposition([{ name: "a", labels: { b: 'x"\\\n' }, value: true }]), 'a{b="x\\"\\\\\\n"} 1\n');
    });
});
