package format

import "bytes"

// PanicAt makes the set's parsers panic on an entry that holds word, once they have filled the row.
func (s *Set) PanicAt(word string) {
	for i, f := range s.formats {
		faulty := *f
		faulty.newParser = func(env *env) parser { return faultyParser{f.newParser(env), []byte(word)} }
		s.formats[i] = &faulty
	}
}

type faultyParser struct {
	parser
	word []byte
}

func (p faultyParser) parse(entry []byte) error {
	err := p.parser.parse(entry)
	if bytes.Contains(entry, p.word) {
		panic("a fault in the parser")
	}
	return err
}
