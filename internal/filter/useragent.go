package filter

import (
	"strings"
	"sync"

	"github.com/medama-io/go-useragent"

	"github.com/gangsaw/gangsaw/internal/record"
)

// maxUserAgent is how much of a user agent is looked at; real ones are under 400 bytes.
const maxUserAgent = 1024

func compileUserAgent(s spec) (step, error) {
	parser := sync.OnceValue(useragent.NewParser)
	spaces := strings.NewReplacer("+", " ", "%2520", " ", "%20", " ") // as IIS and CloudFront write them
	columns := record.Schema{
		{Name: "browser", Type: record.Text}, {Name: "os", Type: record.Text},
		{Name: "device", Type: record.Text}, {Name: "is_bot", Type: record.Bool},
	}
	return enriching(s.option("field", "user_agent"), columns, func(text string) ([]record.Value, error) {
		if text = text[:min(len(text), maxUserAgent)]; !strings.Contains(text, " ") {
			text = spaces.Replace(text)
		}
		agent := parser().Parse(text)
		return []record.Value{
			textOrNull(agent.Browser().String()), textOrNull(agent.OS().String()),
			textOrNull(agent.Device().String()), record.BoolValue(agent.IsBot()),
		}, nil
	}), nil
}
