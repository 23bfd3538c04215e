package settings

import (
	"strings"

	"github.com/gangsaw/gangsaw/profile"
)

// groupBareFilters turns Sawmill's short form of a filter, NAME = "expression", into its long one.
func groupBareFilters(root *profile.Node) {
	for _, filter := range (place{node: root}).at("log.filters").children() {
		if filter.Value != "" {
			filter.Children, filter.Value = []*profile.Node{{Name: "value", Value: filter.Value, Where: filter.Where}}, ""
		}
	}
}

// warnOfSawmillKeys names the unused keys that change Sawmill's records, so that ours do not differ unnoticed.
func warnOfSawmillKeys(at place) {
	for _, key := range []struct{ theirs, ours string }{
		{"log.processing.date_offset", "log.format.timezone"},
		{"log.processing.convert_log_data_from_charset", "log.format.encoding"},
		{"log.format.apache_description_string", "log.format.apache_log_format"},
	} {
		if here := at.at(key.theirs); strings.Trim(here.value(), "0.") != "" && at.at(key.ours).value() == "" {
			here.warn("this key of Sawmill's is not applied; the nearest one here is %s", key.ours)
		}
	}
}
