package format

import (
	"bytes"
	"errors"

	"github.com/gangsaw/gangsaw/internal/record"
)

const (
	mysqlTime = "# Time: "
	mysqlUser = "# User@Host: "
)

var errNotMySQLEntry = errors.New(`not part of a slow query: no "# Time:" or "# User@Host:" line stands above it`)

func mysqlSlowFormat() *Format {
	return &Format{
		Name:      "mysql_slow",
		Summary:   "the slow query log of MySQL, MariaDB and Percona Server",
		marker:    mysqlUser,
		newParser: func(env *env) parser { return &mysqlSlowParser{namedFields: newNamedFields(env)} },
	}
}

type mysqlSlowParser struct {
	*namedFields
	database []byte // the entry's, which both "Schema:" and "use" may name
}

func (p *mysqlSlowParser) entryLength(text []byte) (length int, whole bool) {
	first, rest, _ := cutByte(text, '\n')
	length = len(first) + 1
	if first = bytes.TrimLeft(first, "\x00"); !hasPrefix(first, mysqlTime) && !hasPrefix(first, mysqlUser) {
		return length, true
	}
	awaitsUser := !bytes.Contains(first, []byte(mysqlUser))
	for line := range bytes.Lines(rest) {
		if hasPrefix(line, mysqlTime) || hasPrefix(line, mysqlUser) && !awaitsUser || opensMySQLBanner(trimLineEnd(line)) {
			return length, line[len(line)-1] == '\n'
		}
		length, awaitsUser = length+len(line), false
	}
	return length, false
}

// opensMySQLBanner knows the first of the three lines that the server writes whenever it opens the log.
func opensMySQLBanner(line []byte) bool {
	return bytes.HasSuffix(line, []byte("started with:")) && bytes.Contains(line, []byte(", Version: "))
}

func isMySQLBanner(line []byte) bool {
	return opensMySQLBanner(line) || hasPrefix(line, "Tcp port: ") || hasPrefix(line, "TCP Port: ") ||
		hasPrefix(line, "Time") && bytes.Contains(line, []byte(" Id Command"))
}

func (p *mysqlSlowParser) parse(entry []byte) error {
	if !hasPrefix(entry, mysqlTime) && !hasPrefix(entry, mysqlUser) {
		if isMySQLBanner(entry) {
			return errIgnored
		}
		return errNotMySQLEntry
	}
	p.begin()
	p.database = nil
	for len(entry) > 0 {
		line, rest, _ := cutByte(entry, '\n')
		if !p.preamble(trimSpaces(line), len(rest) == 0) {
			p.row.SetText(record.Message, bytes.TrimRight(entry, " \t\n"))
			break
		}
		entry = rest
	}
	p.field("dbname", p.database)
	p.dialects |= mysql
	p.finish()
	return nil
}

// preamble stores a line that the server put before the statement, and reports whether it is one.
func (p *mysqlSlowParser) preamble(line []byte, last bool) bool {
	switch {
	case hasPrefix(line, mysqlTime):
		stamp, user, found := bytes.Cut(line[len(mysqlTime):], []byte(mysqlUser))
		if p.field("logged_at", trimSpaces(stamp)); found {
			p.user(user)
		}
	case hasPrefix(line, mysqlUser):
		p.user(line[len(mysqlUser):])
	case hasPrefix(line, "# administrator command"):
		return false
	case hasPrefix(line, "#"):
		p.pairs(trimLeadingSpaces(line[1:]))
	case last:
		return false
	case hasPrefix(line, "use ") && line[len(line)-1] == ';':
		p.database = bytes.Trim(line[len("use "):len(line)-1], "`")
	case hasPrefix(line, "SET timestamp="), hasPrefix(line, "SET insert_id="), hasPrefix(line, "SET last_insert_id="):
		for rest := bytes.TrimSuffix(line[len("SET "):], []byte{';'}); len(rest) > 0; {
			var setting []byte
			setting, rest, _ = cutByte(rest, ',')
			name, value, _ := cutByte(setting, '=')
			p.field(record.View(name), value)
		}
	default:
		return false
	}
	return true
}

// user reads "account[login] @ name [address]  Id: 7".
func (p *mysqlSlowParser) user(text []byte) {
	who, where, _ := bytes.Cut(text, []byte(" @ "))
	account, login, _ := cutByte(bytes.TrimSuffix(who, []byte{']'}), '[')
	if len(login) == 0 {
		login = account
	} else if !bytes.Equal(account, login) {
		p.field("account", account)
	}
	name, where, _ := cutByte(where, '[')
	address, rest, _ := cutByte(where, ']')
	p.field("user_name", login)
	p.field("client_host", trimSpaces(name))
	p.field("client_ip", address)
	if _, id, found := bytes.Cut(rest, []byte("Id:")); found {
		p.field("connection_id", trimSpaces(id))
	}
}

// pairs reads "Query_time: 0.5  Schema:   Killed: 0". Any other comment is kept as it is.
func (p *mysqlSlowParser) pairs(text []byte) {
	name, _, _ := cutByte(text, ' ')
	if !bytes.HasSuffix(name, []byte{':'}) || name[0]-'A' >= 26 {
		p.field("comment", text)
		return
	}
	for len(text) > 0 {
		var word []byte
		word, text, _ = cutByte(text, ' ')
		switch text = trimLeadingSpaces(text); {
		case word[len(word)-1] == ':':
			name = word
		case string(name) == "Schema:":
			p.database = word
		default:
			p.field(record.View(name[:len(name)-1]), word)
		}
	}
}

func (p *mysqlSlowParser) field(name string, text []byte) {
	if len(text) > 0 {
		v := record.Guess(text)
		p.put(p.member(p.root, name), &v)
	}
}
