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
