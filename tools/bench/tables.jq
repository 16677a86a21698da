# Markdown tables from an array of reports of `gleaner compare`, each with a title added.

def fixed($decimals):
    (. * pow(10; $decimals) | round | tostring) as $digits
    | if $decimals == 0 then $digits
      else ([range($decimals + 1 - ($digits | length)) | "0"] | add) + $digits
          | "\(.[:-$decimals]).\(.[-$decimals:])"
      end;
def three_digits: fixed(if . >= 99.95 then 0 elif . >= 9.995 then 1 else 2 end);
def duration:
    if . == null then "-"
    elif . >= 0.9995 then "\(three_digits) s"
    elif . >= 0.0009995 then "\(. * 1e3 | three_digits) ms"
    else "\(. * 1e6 | round) µs"
    end;
def microseconds: if . == null or . == 0 then "-" else . / 1e6 | duration end;
def mebibytes: "\(. / 1048576 | three_digits) MiB";

def median: sort | if length == 0 then null
    else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end;
def geometric_mean: map(log) | add / length | exp;

def row: "| \(join(" | ")) |";
# The first $words columns stand flush left.
def heading($words): row, ([keys[] | if . < $words then "---" else "---:" end] | row);

def peer:
    .name | if test("/libmimalloc[^/]*$") then "mimalloc"
            elif test("/libjemalloc[^/]*$") then "jemalloc"
            elif . == "\(env.BENCH_LIBRARY)" then "gleaner"
            else . end;
def reference: .reference as $name | .results[] | select(.name == $name);

# What makes a result's figures worthless, or null.
def fault($check_output):
    if .status != "ok" then .status
    elif $check_output and .same_output == false then "other output"
    else null end;

def peer_with_remarks($check_output):
    [peer, (fault($check_output) // empty | "(\(.))"),
     (select((.barrier_reason // "") != "") | "(barrier=\(.barrier))")] | join(" ");

def time_with_range:
    (.seconds | duration)
    + (.spread.seconds | if .min == .max then "" else " (\(.min | duration) to \(.max | duration))" end);

def collector_cells:
    (.cycles // "-" | tostring), (.pause_p50_us, .pause_p99_us, .pause_max_us | microseconds);

# The server prints its own timings, so its output never repeats; it aborts if its data is damaged.
def server_table:
    (["work", "allocator", "worst request", "request p99.99", "time", "peak memory", "cycles",
      "pause p50", "pause p99", "worst pause"] | heading(2)),
    (.[] | .title as $title | .results[] | [.runs[].said | values] as $said
     | ["`\($title)`", peer_with_remarks(false),
        ($said | map(.worst_us), map(.p9999_us) | median | microseconds),
        time_with_range, (.peak_rss_bytes | mebibytes), collector_cells] | row);

def cost_table:
    (["work", "allocator", "time", "CPU", "peak memory", "cycles", "pause p50", "pause p99",
      "worst pause"] | heading(2)),
    (.[] | .title as $title | .results[]
     | ["`\($title)`", peer_with_remarks(true), time_with_range, (.cpu_seconds | duration),
        (.peak_rss_bytes | mebibytes), collector_cells] | row);

def said(figure): [.runs[].said | values | figure] | median;

def shape_table:
    (["work", "allocator", "resident", "time"] | heading(2)),
    (.[] | .title as $title | .results[]
     | ["`\($title)`", peer_with_remarks(false), (said(.resident_bytes) // 0 | mebibytes),
        time_with_range] | row);

def drip_table:
    (["allocator", "peak over live data", "share of a core", "cycles", "pause p50", "pause p99",
      "worst pause"] | heading(1)),
    (.[].results[]
     | [peer_with_remarks(false), (said(.peak_over_live) // 0 | fixed(2)),
        "\(said(.core_share) // 0 | . * 100 | fixed(1))%", collector_cells] | row);

# Of each cycle that had all of the 256 MiB to mark.
def longest_pauses:
    [.log | splits("\n") | [scan("(\\w+)=(\\d+)") | {(.[0]): (.[1] | tonumber)}] | add
     | select(.live_kib >= 256 * 1024) | .pause_max_us];

def company_table:
    (["work", "allocator", "a cycle's longest pause: median", "worst", "time", "peak memory"]
     | heading(2)),
    (.[] | .title as $title | longest_pauses as $pauses | .results[]
     | ["`\($title)`", peer_with_remarks(false), ($pauses | median, max | microseconds),
        time_with_range, (.peak_rss_bytes | mebibytes)] | row);

def start_table:
    (["work", "allocator", "time", "ratio", "peak memory"] | heading(2)),
    (.[] | .title as $title | reference.seconds as $base | .results[]
     | [$title, peer_with_remarks(true), (.seconds | duration), (.seconds / $base | fixed(2)),
        (.peak_rss_bytes | mebibytes)] | row);

def others: .reference as $name | .results[] | select(.name != $name);
def mean_of_ratios: if all(type == "number") then geometric_mean else "-" end;

# A row for each workload: the reference's figure, then each other's ratio to it. A column with a
# fault in it has no mean, since a mean of other workloads would not compare.
def ratio_table(figure; show):
    def ratios: reference as $base
        | [others | fault(true) // ($base | fault(false) | values | "-") // figure / ($base | figure)];
    def cell: if type == "number" then fixed(2) else . end;
    (["work", (.[0] | reference, others | peer)] | heading(1)),
    (.[] | [.title, (reference | fault(false) // (figure | show)), (ratios[] | cell)] | row),
    (["**geometric mean**", "1.00",
      (map(ratios) | transpose[] | mean_of_ratios | cell)] | row);

# Four costs over the reference's, for each workload and each other allocator. A pause may be
# thousands of times shorter, so a small ratio keeps two digits. A collector that never ran has none.
def cost_ratio_table:
    def costs: [.seconds, .cpu_seconds, .peak_rss_bytes, .pause_max_us];
    def ratios($base):
        (fault(true) // ($base | fault(false))) as $fault
        | [[costs, ($base | costs)] | transpose[]
           | if $fault or any(. == null or . == 0) then "-" else .[0] / .[1] end];
    def cell: if type == "number" then fixed([2, 1 - (log10 | floor)] | max) else . end;
    (.[0] | reference | peer) as $reference
    | [.[] | .title as $title | reference as $base | others
       | {title: $title, peer: peer, named: peer_with_remarks(true), ratios: ratios($base)}]
    | (["work", "over \($reference)", "time", "CPU", "peak memory", "worst pause"] | heading(2)),
      (.[] | ["`\(.title)`", .named, (.ratios[] | cell)] | row),
      (group_by(.peer)[]
       | ["**geometric mean**", .[0].peer, (map(.ratios) | transpose[] | mean_of_ratios | cell)] | row);
