// Package settings is the typed form of a profile: every key that means something, with its default.
package settings

import "time"

// Settings is one run's profile, with overrides applied and paths made absolute.
type Settings struct {
	// Name is the profile's name, and File its path; both are empty if there is none.
	Name, File string

	Sources     []Source
	Format      Format
	Columns     []Column
	Filters     []Filter
	Processing  Processing
	Distributed Distributed
	Database    Database
}

// Size is a number of bytes, written as 100k, 1M or 4MB.
type Size int64

// Source is one member of log.source.
type Source struct {
	Name           string `cfg:",name"`
	Type           string `cfg:"type"`
	Pathname       string `cfg:"pathname"`
	Subdirectories bool   `cfg:"process_subdirectories"`
	Regex          bool   `cfg:"pattern_is_regular_expression"`
	Disabled       bool   `cfg:"disabled"`
	Label          string `cfg:"label"`
}

// Format is log.format.
type Format struct {
	Name            string `cfg:"format_name"`
	Timezone        string `cfg:"timezone"`
	Encoding        string `cfg:"encoding"`
	ApacheLogFormat string `cfg:"apache_log_format"`
	NginxLogFormat  string `cfg:"nginx_log_format"`
	Regex           string `cfg:"regex"`
	Grok            string `cfg:"grok"`
	TimeLayout      string `cfg:"time_layout"`
	EntryStart      string `cfg:"entry_start"`
}

// Column is one member of log.columns: NAME = text, int, float or bool.
type Column struct {
	Name, Type string
}

// Filter is a member of log.filters that has a type. Sawmill's own filters have none.
type Filter struct {
	Name, Type string
	Options    map[string]string
	// Where is the file and line that declare it, for messages.
	Where string
}

// Processing is log.processing.
type Processing struct {
	ChunkSize    Size `cfg:"thread_data_block_size"`
	MaxEntrySize Size `cfg:"max_entry_size"`
}

// The values of Distributed.Method.
const (
	OneProcessor   = "one_processor"
	AllProcessors  = "all_processors"
	SomeProcessors = "some_processors"
	ListedServers  = "listed_servers"
	Cluster        = "cluster"
)

// Distributed is log.processing.distributed.
type Distributed struct {
	Method          string        `cfg:"method"`
	StartingPort    int           `cfg:"starting_port_auto"`
	NumberOfServers int           `cfg:"number_of_servers"`
	Servers         []Server      `cfg:"servers"`
	Join            string        `cfg:"join"`
	FileByFile      bool          `cfg:"file_by_file"`
	SecretFile      string        `cfg:"secret_file,path"`
	CertFile        string        `cfg:"cert_file,path"`
	KeyFile         string        `cfg:"key_file,path"`
	CAFile          string        `cfg:"ca_file,path"`
	Insecure        bool          `cfg:"insecure"`
	Compression     string        `cfg:"compression"`
	WaitForServers  time.Duration `cfg:"wait_for_servers"`
}

// Server is one member of log.processing.distributed.servers.
type Server struct {
	Name     string `cfg:",name"`
	Spawn    bool   `cfg:"spawn"`
	Hostname string `cfg:"hostname"`
	Port     int    `cfg:"port"`
}

// Database is database.options.
type Database struct {
	Directory    string        `cfg:"server.database_directory,path"`
	Retention    time.Duration `cfg:"retention"`
	KeywordIndex bool          `cfg:"keyword_index"`
	EventTypes   bool          `cfg:"event_types"`
}

// Default returns the settings of a run with no profile.
func Default() Settings {
	return Settings{
		Processing: Processing{ChunkSize: 8 << 20, MaxEntrySize: 16 << 20},
		Distributed: Distributed{
			Method: AllProcessors, StartingPort: 9987, Compression: "auto", WaitForServers: 15 * time.Second,
		},
		Database: Database{KeywordIndex: true, EventTypes: true},
	}
}
