#!/usr/bin/env bash
# Freezes a small database of the binary's stored format, as README.md describes.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
gangsaw=$(realpath "${1:?usage: make.sh GANGSAW}")
work=/tmp/frozen # The database stores its sources' paths, so they must be neutral.
mkdir "$work"
pid=
trap '[ -z "$pid" ] || kill -KILL "$pid"; rm -rf "$work"' EXIT
cd "$work"
unset GANGSAW_TOKEN
export TZ=UTC

mkdir logs
cat >frozen.cfg <<'END'
database.options.server.database_directory = database
log.source.0.pathname = logs
log.format.timezone = UTC
log.processing.distributed.method = one_processor
outputs.copy = { type = file path = copy.jsonl }
END
cat >logs/access.log <<'END'
192.0.2.1 - - [01/Mar/2025:10:00:00 +0000] "GET /orchard HTTP/1.1" 200 100 "-" "curl/8"
192.0.2.2 - - [01/Mar/2025:10:00:01 +0000] "GET /missing HTTP/1.1" 404 20 "-" "curl/8"
not a request
192.0.2.1 - - [01/Mar/2025:10:00:02 +0000] "POST /cart HTTP/1.1" 500 3 "-" "curl/8"
192.0.2.3 - - [01/Mar/2025:10:00:03 +0000] "GET /cart HTTP/1.1" 200 4 "-" "curl/8"
END
gzip -n >logs/orders.json.gz <<'END'
{"time":"2025-03-01T10:01:00Z","level":"info","msg":"order 1 shipped","weight":1.5}
{"time":"2025-03-01T10:01:01Z","level":"info","msg":"order 2 shipped","weight":2}
END
cat >logs/iis.log <<'END'
#Fields: date time c-ip cs-method cs-uri-stem sc-status
2025-03-01 10:02:00 192.0.2.4 GET /default.htm 200
END
cat >logs/app.log <<'END'
2025-03-01 10:03:00 INFO worker 1 started
2025-03-01 10:03:01 INFO worker 2 started
2025-03-01 10:03:02 ERROR the saw jammed
	at Saw.cut(Saw.java:7)
END
"$gangsaw" -p frozen.cfg build

# serve takes one round of live input, and is then stopped with the given signal.
serve() {
	local round=$1 signal=$2 url port
	shift 2
	: >serve.log
	"$gangsaw" -p frozen.cfg serve --listen 127.0.0.1:0 --syslog 127.0.0.1:0 "$@" 2>>serve.log &
	pid=$!
	until url=$(grep -o 'http://[0-9.:]*' serve.log); do kill -0 "$pid"; sleep 0.1; done
	port=$(sed -n 's/^syslog-tcp listens on .*://p' serve.log)
	echo "<14>1 2025-03-01T10:04:00Z web1 cron - - - $round by syslog" >"/dev/tcp/127.0.0.1/$port"
	curl -fsS "$url/api/v1/logs" --data-binary '{"time":"2025-03-01T10:05:00Z","msg":"'"$round"' by http"}'
	curl -fsS "$url/api/v1/events/ingest/agent" -d '{"events":[{"timestamp":1740823560000,"text":"'"$round"' by an agent"}]}'
	until curl -fsS "$url/metrics" | grep 'input_events_total{input="syslog-tcp"} 1' >/dev/null; do kill -0 "$pid"; sleep 0.1; done
	kill "-$signal" "$pid"
	wait "$pid" || [ "$signal" = KILL ]
	pid=
}
serve stored TERM
serve queued KILL --set pipeline.batch_delay=1h --set pipeline.memory_queue_size=0
"$gangsaw" -p frozen.cfg update # It empties the lock file and the catalog's log.
rm -f serve.log database/queue/status.json

target=$here/format-$(od -An -tu1 -j63 -N1 database/catalog.sqlite | tr -d ' ')
if [ -e "$target" ]; then
	echo "$target exists, and a released format is never frozen again" >&2
	exit 1
fi
cp -R "$work" "$target"
echo "froze $target"
