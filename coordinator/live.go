package coordinator

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gangsaw/gangsaw/internal/format"
	"github.com/gangsaw/gangsaw/internal/source"
	pb "github.com/gangsaw/gangsaw/proto"
)

// liveSample is how much of each batch is looked through for new columns.
const liveSample = 64 << 10

// Batch is entries from a live input.
type Batch struct {
	// Source names the input. Its lines are numbered on from batch to batch, and across restarts.
	Source string
	// Format names the batch's format. If it is empty, it is detected from the batch.
	Format string
	// Text is whole entries in UTF-8. Submit copies it.
	Text []byte
	// Arrived is the time of records that state none, and decides a missing year. Zero means now.
	Arrived time.Time
	// Position, if set, is committed with the records. Session.Position returns the last one, so a
	// queue knows exactly where to go on after a crash.
	Position []byte
}

// Receipt stands for a batch that is on its way into the database.
type Receipt struct {
	pipeline *pipeline
	job      *job
	account  *account
}

// Wait returns the batch's counts once it is committed and synced.
func (r *Receipt) Wait(ctx context.Context) (Counts, error) {
	if err := r.pipeline.await(ctx, r.job); err != nil {
		return Counts{}, err
	}
	return r.account.read, nil
}

// FilterFailures describes the filters that failed on the batch's records. Call it after Wait has succeeded.
func (r *Receipt) FilterFailures() []string { return r.account.failures.messages() }

// liveStreams numbers the lines of live inputs.
type liveStreams struct {
	// turn is held from numbering a batch until it is submitted.
	turn     chan struct{}
	bySource map[string]*source.Stream
}

func newLiveStreams(cursors []*cursor) liveStreams {
	l := liveStreams{turn: make(chan struct{}, 1), bySource: map[string]*source.Stream{}}
	for _, c := range cursors {
		if c.ID < 0 {
			l.bySource[c.Path] = c.Stream
		}
	}
	return l
}

func (db *database) submitBatch(ctx context.Context, batch Batch) (*Receipt, error) {
	ctx, cancel := db.within(ctx)
	defer cancel()
	if batch.Source == "" {
		return nil, errors.New("a batch needs the name of its source")
	}
	piece, err := db.describe(batch)
	if err != nil {
		return nil, err
	}
	select {
	case db.live.turn <- struct{}{}:
		defer func() { <-db.live.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	s := source.NewStream()
	s.ID, s.Path = -s.ID, batch.Source
	if known := db.live.bySource[batch.Source]; known != nil {
		s = snapshot(known)
	}
	piece.Stream, piece.FirstLine = s.ID, s.Line
	s.Line += piece.GetLines()

	a := &account{failures: filterFailures{}}
	j := &job{steps: []step{{stream: s, account: a}}, committed: make(chan struct{})}
	if len(batch.Text) > 0 {
		j.chunk, j.steps[0].piece = &pb.Chunk{Pieces: []*pb.Piece{piece}, Text: bytes.Clone(batch.Text)}, piece
	}
	if batch.Position != nil {
		j.values = map[string][]byte{positionName + batch.Source: bytes.Clone(batch.Position)}
	}
	if err := db.submit(ctx, j, nil); err != nil {
		return nil, err
	}
	db.live.bySource[batch.Source] = s
	return &Receipt{db.pipeline, j, a}, nil
}

// describe finds a batch's format, and adds the columns of its first entries.
func (db *database) describe(batch Batch) (*pb.Piece, error) {
	if batch.Arrived.IsZero() {
		batch.Arrived = time.Now()
	}
	head := batch.Text
	if end := bytes.IndexByte(head[min(len(head), liveSample):], '\n'); end >= 0 {
		head = head[:liveSample+end+1]
	}
	context, err := db.formats.Open(batch.Format, head, format.File{Written: batch.Arrived})
	if err != nil {
		return nil, err
	}
	base := db.columns()
	if grown := db.discover(base, context, head); !slices.Equal(base, grown) {
		db.widen(base, grown, context, head)
	}
	return &pb.Piece{
		Size: int64(len(batch.Text)), Lines: int64(format.CountLines(batch.Text)), Source: []byte(batch.Source),
		Context: context.Encode(), Written: batch.Arrived.UnixMicro(), DefaultTime: true,
	}, nil
}
