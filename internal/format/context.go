package format

import (
	"encoding/json"
	"fmt"
)

// Context is all that is needed, beside the plan, to read on from some point in a file. It travels
// with each piece and is stored with each cursor, so its JSON names never change.
type Context struct {
	Format string `json:"format"`
	// Header is the line in force that names the fields, in a format that has one.
	Header []byte `json:"header,omitempty"`
	// HeaderDate is W3C's #Date in force, and HeaderTypes Zeek's #types.
	HeaderDate  []byte `json:"header_date,omitempty"`
	HeaderTypes []byte `json:"header_types,omitempty"`
	// HeaderLocal says that a W3C header has declared its times local.
	HeaderLocal bool `json:"header_local,omitempty"`
	// Separator parts the fields of CSV, and Title is the lines above its header.
	Separator byte     `json:"separator,omitempty"`
	Title     [][]byte `json:"title,omitempty"`
	// TimeColumn is the place, from 1, of the time in CSV whose header does not say which it is.
	TimeColumn int `json:"time_column,omitempty"`
	// Live marks syslog from the network: see LiveSyslog.
	Live bool `json:"live,omitempty"`

	// Written is when the file was last written, in seconds since 1970.
	Written int64 `json:"written,omitempty"`
	// Neighbours says that the file's times leave something open which the lines above settle.
	Neighbours bool `json:"neighbours,omitempty"`
	// Date is that of the last line that stated no year, as YYYYMMDD, and FirstYear that of the first.
	Date      int `json:"date,omitempty"`
	FirstYear int `json:"first_year,omitempty"`
	// DateBeforeJump is what Date was before it moved by months, until it moves on from there.
	DateBeforeJump int `json:"date_before_jump,omitempty"`
	// Autumn is the latest time so far within a repeated hour, in microseconds since 1970.
	Autumn int64 `json:"autumn,omitempty"`
	// SwapDayAndMonth says that 03/04/2025 is in April, and 03-04-2025 in March.
	SwapDayAndMonth bool `json:"swap_day_and_month,omitempty"`
	// YearLast says that 10/11/25 is in 2025.
	YearLast bool `json:"year_last,omitempty"`

	// Doubt is a warning for the user about a guess that Open had to make. It is not sent or stored.
	Doubt string `json:"-"`
}

// Encode returns the context as it is sent and stored.
func (c Context) Encode() []byte {
	encoded, _ := json.Marshal(c) // Strings, bytes and integers cannot fail.
	return encoded
}

// DecodeContext undoes Encode.
func DecodeContext(encoded []byte) (Context, error) {
	var c Context
	if err := json.Unmarshal(encoded, &c); err != nil {
		return c, fmt.Errorf("reading a format's context: %w", err)
	}
	return c, nil
}
