package live

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gangsaw/gangsaw/internal/format"
	"github.com/gangsaw/gangsaw/internal/queue"
	"github.com/gangsaw/gangsaw/internal/record"
	"github.com/gangsaw/gangsaw/internal/settings"
)

const (
	// maxBodyLines bounds the work that one request brings, however short its lines.
	maxBodyLines = 2_000_000
	// retryAfter is the seconds that a sender is asked to wait when there is no room.
	retryAfter = "1"
	// answerTime is how long a sender has to take its answer.
	answerTime = 30 * time.Second
)

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, answer object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // The client has left.
}

// route is what differs between the ingestion routes.
type route struct {
	input string
	// lines makes a body into log text, and names its format unless that is to be detected.
	lines func(r *http.Request, body []byte) (text []byte, format string, err error)
	// errorKey is the member of a refusal that holds the reason.
	errorKey string
	// answer has the members of an acknowledgement beside the counts.
	answer object
}

// ServeLogs answers POST /api/v1/logs. It sets its own deadlines.
func (s *Service) ServeLogs(w http.ResponseWriter, r *http.Request) {
	s.ingest(w, r, route{httpInput, s.logLines, "error", object{"rejected": 0}})
}

func (s *Service) ingest(w http.ResponseWriter, r *http.Request, route route) {
	in := s.input(route.input)
	body, err := s.readBody(w, r)
	if err == nil {
		err = s.take(r, in, route, body)
	}
	s.bodies.Release(int64(cap(body)))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(answerTime))
	if err == nil {
		writeJSON(w, http.StatusOK, route.answer)
		return
	}
	refused := &refusal{http.StatusBadRequest, err.Error()}
	if errors.As(err, &refused); refused.status == http.StatusTooManyRequests || refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", retryAfter)
	}
	in.refuse("request", r.RemoteAddr+": "+err.Error())
	writeJSON(w, refused.status, object{route.errorKey: refused.reason})
}

// take puts a body on disk, and its counts into the route's answer.
func (s *Service) take(r *http.Request, in *input, route route, body []byte) error {
	body, err := asUTF8(body)
	if err != nil {
		return err
	}
	text, name, err := route.lines(r, body)
	if err != nil {
		return err
	}
	if format.CountLines(text) > maxBodyLines {
		return refusef(http.StatusRequestEntityTooLarge, "the body has over %d lines; send smaller requests", maxBodyLines)
	}
	formats, arrived := s.formats.Load(), time.Now()
	context, err := formats.Open(name, text[:min(len(text), format.HeadSize)], format.File{Written: arrived})
	if err != nil {
		return err
	}
	if context.Doubt != "" {
		s.doubted.Do(func() { s.log.Warn("a posted body may have been misread: " + context.Doubt) })
	}
	parsed, rejected, err := tally(formats, context, text)
	if err != nil {
		return err
	}
	if parsed+rejected > 0 {
		err = s.admit(in, queue.Entry{Arrived: arrived, Events: parsed + rejected, Context: context.Encode(), Text: text})
	}
	switch {
	case err == nil:
	case errors.Is(err, queue.ErrClosed):
		return refusef(http.StatusServiceUnavailable, "serve is stopping; send this again")
	case !errors.Is(err, queue.ErrFull):
		in.note("failed to write %d request(s)", 1, noRoom(err))
		return refusef(http.StatusTooManyRequests, "the disk queue cannot be written; send this again")
	case s.pipeline.WhenFull == settings.Drop:
		in.drop(parsed+rejected, noRoom(err))
		route.answer["dropped"], parsed, rejected = parsed+rejected, 0, 0
	default:
		return refusef(http.StatusTooManyRequests, "the queue is full, since the database is behind; send this again")
	}
	if route.answer["ingested"] = parsed; rejected > 0 {
		route.answer["rejected"] = rejected
	}
	return nil
}

// admit takes no entry that a stop would not wait for.
func (s *Service) admit(in *input, e queue.Entry) error {
	s.admitting.RLock()
	defer s.admitting.RUnlock()
	if isClosed(s.draining) {
		return queue.ErrClosed
	}
	return in.offer(e)
}

// asUTF8 heeds a byte order mark.
func asUTF8(body []byte) ([]byte, error) {
	if len(body) == 0 || body[0] < 0xef {
		return body, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	return text, err
}

// tally counts text's entries as a parse server will. The answer cannot wait for that: the
// database may be far behind.
func tally(formats *format.Set, context format.Context, text []byte) (parsed, rejected int64, err error) {
	scanner, err := formats.NewScanner(context, text, record.NewRow(record.Standard()))
	for err == nil && scanner.Next() {
		switch scanner.Entry.Outcome {
		case format.Parsed:
			parsed++
		case format.Rejected:
			rejected++
		case format.Ignored:
		}
	}
	return parsed, rejected, err
}

// logLines also takes one JSON array of objects, or one object over several lines, as many shippers send.
func (s *Service) logLines(r *http.Request, body []byte) (text []byte, name string, err error) {
	name = r.URL.Query().Get("format")
	if name != "" && name != "json" {
		return body, name, nil
	}
	saysJSON := name != "" || strings.Contains(r.Header.Get("Content-Type"), "json")
	start := bytes.TrimLeft(body, " \t\r\n")
	if len(start) == 0 || start[0] != '[' && start[0] != '{' {
		return body, name, nil
	}
	firstLine, _, _ := bytes.Cut(start, []byte{'\n'})
	isArray := start[0] == '[' && bytes.HasPrefix(bytes.TrimLeft(start[1:], " \t\r\n"), []byte{'{'})
	switch {
	case isArray, start[0] == '[' && saysJSON && json.Valid(start):
		if lines, err := arrayLines(start); err == nil {
			return lines, name, nil
		} else if saysJSON {
			return nil, "", brokenJSON(err)
		}
	case start[0] == '{' && !json.Valid(firstLine) && json.Valid(start):
		return compact(start), name, nil
	case start[0] == '{' && name == "" && saysJSON:
		// Detection would take mostly broken JSON for plain lines, and hide it from its sender.
		if context, err := s.formats.Load().Open("", body[:min(len(body), format.HeadSize)], format.File{Written: time.Now()}); err == nil && context.Format == "lines" {
			name = "json"
		}
	}
	return body, name, nil
}

// compact returns sound JSON as one line.
func compact(value []byte) []byte {
	var line bytes.Buffer
	_ = json.Compact(&line, value)
	return line.Bytes()
}

// arrayLines returns the elements of a JSON array, one a line.
func arrayLines(array []byte) (lines []byte, err error) {
	if !json.Valid(array) {
		return nil, json.Unmarshal(array, new(struct{})) // It says where.
	}
	decoder := json.NewDecoder(bytes.NewReader(compact(array)))
	var element json.RawMessage
	_, err = decoder.Token()
	for count := 0; err == nil && decoder.More() && count <= maxBodyLines; count++ {
		err = decoder.Decode(&element)
		lines = append(append(lines, element...), '\n')
	}
	return lines, err
}

func brokenJSON(err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return refusef(http.StatusBadRequest, "the body is not JSON: %v, at byte %d; nothing of it is stored", err, syntax.Offset)
	}
	return refusef(http.StatusBadRequest, "the body is not as this route takes it: %v; nothing of it is stored", err)
}
