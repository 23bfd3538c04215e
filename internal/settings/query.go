package settings

import "time"

// Query is query: the limits on what serve asks of the database.
type Query struct {
	// Concurrency is how many queries run at once; 0 is one for each processor.
	Concurrency int           `cfg:"concurrency" min:"0" max:"1024"`
	QueueLength int           `cfg:"queue_length" default:"64" min:"0" max:"100000"`
	TimeLimit   time.Duration `cfg:"time_limit" default:"1m0s" min:"1ms"`
	MemoryLimit Size          `cfg:"memory_limit" default:"1G" min:"32M"`
	CacheSize   Size          `cfg:"cache_size" default:"64M"`
}

// UserReport is one member of reports.
type UserReport struct {
	Name  string `cfg:",name"`
	Title string `cfg:"title"`
	SQL   string `cfg:"sql,required"`
	// Where is the file and line that declare it, for messages.
	Where string `cfg:",where"`
}
