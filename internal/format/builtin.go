package format

import (
	pb "github.com/gangsaw/gangsaw/proto"
)

// builtIn lists the formats, the most specific first: of two that fit a file equally, the earlier wins.
func builtIn() []*Format {
	return []*Format{
		// Formats that announce themselves by a header or a wrapper.
		cloudFrontFormat(),
		w3cFormat(),
		zeekFormat(),
		mysqlSlowFormat(),
		dockerFormat(),
		criFormat(),

		// Web and system formats.
		combinedFormat(),
		commonFormat(),
		squidFormat(),
		haproxyFormat(),
		apacheErrorFormat(),
		nginxErrorFormat(),
		syslogFormat(),

		// Formats of fixed fields.
		albFormat(),
		elbFormat(),
		nlbFormat(),
		s3Format(),
		iisNativeFormat(),
		postgresCSVFormat(),

		// Formats that name their fields.
		jsonFormat(),
		logfmtFormat(),
		tsvFormat(),
		csvFormat(),

		// Application logs.
		postgresqlFormat(),

		textFormat(),
		linesFormat(),
	}
}

// NewSet makes the formats of a plan.
func NewSet(plan *pb.Plan) (*Set, error) {
	zone, err := loadZone(plan.GetZone(), plan.GetZoneData())
	if err != nil {
		return nil, err
	}
	set := &Set{formats: builtIn(), zone: zone, maxEntryBytes: int(plan.GetMaxEntryBytes())}
	if user := plan.GetUserFormat(); user != nil {
		custom, err := customFormat(user)
		if err != nil {
			return nil, err
		}
		set.formats = append([]*Format{custom}, set.formats...)
		if user.GetApacheLogFormat()+user.GetNginxLogFormat()+user.GetRegex()+user.GetGrok() == "" {
			set.layout, _ = newTimeLayout(user.GetTimeLayout()) // customFormat has checked it.
		}
	}
	return set, nil
}
