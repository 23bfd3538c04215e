package settings

import (
	"cmp"
	"regexp"
	"time"
)

// The values of Output.Type.
const (
	OpenSearchOutput = "opensearch"
	FileOutput       = "file"
	StdoutOutput     = "stdout"
	HTTPOutput       = "http"
)

// Output is one member of outputs.
type Output struct {
	Name      string        `cfg:",name"`
	Type      string        `cfg:"type,required" oneof:"opensearch file stdout http"`
	If        string        `cfg:"if"`
	Disabled  bool          `cfg:"disabled"`
	BatchSize Size          `cfg:"batch_size" default:"4M" min:"1k" max:"64M"`
	RetryFor  time.Duration `cfg:"retry_for" default:"5s" max:"1h"`
	Path      string        `cfg:"path,path"`
	Index     string        `cfg:"index"`
	// OwnTemplate says that the user looks after the index's mappings.
	OwnTemplate bool     `cfg:"own_template"`
	Endpoint    Endpoint `cfg:""`
}

// IndexPattern returns the name of an OpenSearch output's index, in which %Y, %m, %d and %H stand for a record's time.
func (o Output) IndexPattern() string { return cmp.Or(o.Index, "gangsaw-%Y.%m") }

// indexPattern is narrower than OpenSearch's own rule, so that a name needs no escaping in a URL or in JSON.
var indexPattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9._-]|%[YmdH]){0,200}$`)

func (o *Output) check(at place) {
	switch o.Type {
	case OpenSearchOutput, HTTPOutput:
		o.Endpoint.require(at)
	default:
		at.refuse(o.Type, "url", "url_file", "url_env", "user", "token_file", "token_env", "ca_file")
	}
	if o.Type != FileOutput {
		at.refuse(o.Type, "path")
	} else if o.Path == "" || o.Path == "-" {
		at.at("path").fail("the output needs the path of a file; for standard output, set type = stdout")
	}
	if o.Type != OpenSearchOutput {
		at.refuse(o.Type, "index")
	} else if !indexPattern.MatchString(o.IndexPattern()) {
		at.at("index").fail("%q is not an index name; begin with a lower-case letter or a digit, and go on with those, . _ - and %%Y %%m %%d %%H", o.Index)
	}
}

// checkOutputs refuses two outputs into one file, since each cuts the file back to its own last commit.
func checkOutputs(outputs []Output, at place) {
	writers := map[string]string{}
	for _, o := range outputs {
		if o.Path == "" || o.Disabled {
			continue
		}
		if other, taken := writers[o.Path]; taken {
			at.at(o.Name).at("path").fail("the output %s writes to this file already; choose another, or join their conditions with ||", other)
		}
		writers[o.Path] = o.Name
	}
}
