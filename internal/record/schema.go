// Package record defines a normalized log record: its columns, its values, and the rules by which
// a value finds its column.
package record

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Type is the type of a column or a value. The numbers are stored and sent, so they never change.
type Type uint8

// The types. Only a Value can be Null.
const (
	Null  Type = iota
	Text       // UTF-8
	Int        // 64 bits
	Float      // 64 bits
	Bool       // 0 or 1
	Time       // microseconds since 1970, UTC
	JSON       // text that is valid JSON
)

func (t Type) String() string {
	return [...]string{"null", "text", "int", "float", "bool", "time", "json"}[t]
}

// ParseType reads the name of a type that a profile may give a column.
func ParseType(name string) (Type, error) {
	switch strings.ToLower(name) {
	case "text", "string":
		return Text, nil
	case "int", "integer":
		return Int, nil
	case "float":
		return Float, nil
	case "bool", "boolean":
		return Bool, nil
	}
	return Null, fmt.Errorf("unknown type %q; use text, int, float or bool", name)
}

// IsText reports whether values of the type are held as bytes and not as a number.
func (t Type) IsText() bool { return t == Text || t == JSON }

// Col is a column's position in a Schema.
type Col int

// The standard columns, which lead every schema of records in this order.
const (
	At Col = iota // the column "time"
	Source
	Line
	Format
	EventType
	Extra
	ClientIP
	ForwardedFor
	UserName
	Vhost
	Method
	Path
	Query
	Protocol
	Request
	Status
	Bytes
	Referrer
	UserAgent
	DurationMS
	Host
	Program
	PID
	Facility
	Severity
	Level
	Message
	Stream // hidden: with Line, the record's identity
	Seq    // hidden: the place of the record's first line among all lines that the database has read
	// StandardColumns counts the columns above.
	StandardColumns

	// NoCol stands for a field that has no column.
	NoCol Col = -1
)

// MaxAddedColumns bounds the columns beside the standard ones. Every column costs every row group
// a few dozen bytes and every query some planning, so further fields go into extra.
const MaxAddedColumns = 256

// Column is a name and a type.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Schema lists columns. It only grows at its end, so a Col stays valid.
type Schema []Column

// Standard returns the columns that the table logs always has.
func Standard() Schema {
	return Schema{
		{"time", Time}, {"source", Text}, {"line", Int}, {"format", Text}, {"event_type", Int}, {"extra", JSON},
		{"client_ip", Text}, {"forwarded_for", Text}, {"user_name", Text}, {"vhost", Text}, {"method", Text},
		{"path", Text}, {"query", Text}, {"protocol", Text}, {"request", Text}, {"status", Int}, {"bytes", Int},
		{"referrer", Text}, {"user_agent", Text}, {"duration_ms", Float},
		{"host", Text}, {"program", Text}, {"pid", Int}, {"facility", Int}, {"severity", Int}, {"level", Text},
		{"message", Text}, {"_stream", Int}, {"_seq", Int},
	}
}

// The columns of Rejects.
const (
	RejectTime Col = iota // hidden: when the source was written, which is what expiry goes by
	RejectSource
	RejectLine
	RejectReason
	RejectText
	RejectSeq    // hidden
	RejectStream // hidden: tells the rejects of live input, which a rebuild keeps
)

// Rejects returns the columns of the table rejects.
func Rejects() Schema {
	return Schema{
		{"_time", Time}, {"source", Text}, {"line", Int}, {"reason", Text}, {"text", Text}, {"_seq", Int}, {"_stream", Int},
	}
}

// Hidden reports whether the column is for the database's own use, and left out of the tables.
func (c Column) Hidden() bool { return c.Name == "_stream" || c.Name == "_seq" || c.Name == "_time" }

// Index returns the column of that name, or NoCol.
func (s Schema) Index(name string) Col {
	return Col(slices.IndexFunc(s, func(c Column) bool { return c.Name == name }))
}

// Slot says where the values of one field go. A parser resolves each field once, not once a line.
type Slot struct {
	Name string // as ColumnName gives it; the key in extra
	Own  Col    // the column called Name, or NoCol
}

// Slot resolves a field, named as the log writes it.
func (s Schema) Slot(field string) Slot {
	name := ColumnName(field)
	return Slot{Name: name, Own: s.Index(name)}
}

// ColumnName turns a field's name into its column's: lower case, each run of other characters than
// letters, digits and "_" one "_" (none at either end), and "log_" before a name that is reserved.
func ColumnName(field string) string {
	words := strings.FieldsFunc(strings.ToLower(field), func(r rune) bool {
		return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	switch name := strings.Join(words, "_"); name {
	case "":
		return "field"
	case "source", "line", "format", "event_type", "extra", "_stream", "_seq", "_time":
		return "log_" + name
	default:
		return name
	}
}
