package sqlplan

// nodeType is what statemig knows of one type of exec node.
type nodeType struct {
	// newest is the highest version of the type that is known, if that is above 1.
	newest int
	inputs int
	role   role
	// family is shared by types that keep the same state under different uids.
	family string
	// operator ends the uid of the node's main operator, where that is not the type's name.
	operator string
	trace    func(*node) []*term
	// layout is set for the types whose state statemig can migrate.
	layout func(*node) *layout
}

type role uint8

const (
	// passing nodes keep no rows, or only those in flight. They come and go with a query's projections.
	passing role = iota
	// connector nodes are sources and sinks, whose state is their connector's own.
	connector
	// keeping nodes keep state that comes from their input.
	keeping
)

const anyInputs = -1

var unknownType = nodeType{inputs: anyInputs, role: keeping, trace: traceNothing}

// nodeTypes is keyed by the name between "stream-exec-" and the version. A keeping type without a layout
// is treated like an unknown one, except that columns can be traced through it.
var nodeTypes = map[string]*nodeType{
	"table-source-scan": {newest: 2, role: connector, family: "source", operator: "source", trace: traceSource},
	"sink":              {newest: 2, inputs: 1, role: connector, operator: "upsert-materialize", trace: traceSink, layout: materializerLayout},

	"join":          {inputs: 2, role: keeping, trace: traceJoin, layout: joinLayout},
	"interval-join": {inputs: 2, role: keeping, trace: traceJoin, layout: intervalJoinLayout},
	"temporal-join": {inputs: 2, role: keeping, trace: traceJoin, layout: temporalJoinLayout},
	"window-join":   {inputs: 2, role: keeping, trace: traceJoin, layout: windowJoinLayout},

	"deduplicate":         {inputs: 1, role: keeping, trace: traceInput, layout: deduplicateLayout},
	"changelog-normalize": {inputs: 1, role: keeping, trace: traceInput, layout: normalizeLayout},
	"rank":                {inputs: 1, role: keeping, trace: traceRank, layout: rankLayout},
	"limit":               {inputs: 1, role: keeping, operator: "rank", trace: traceRank, layout: rankLayout},
	"sort-limit":          {inputs: 1, role: keeping, operator: "rank", trace: traceRank, layout: rankLayout},
	"window-rank":         {inputs: 1, role: keeping, trace: traceRank, layout: windowRankLayout},
	"window-deduplicate":  {inputs: 1, role: keeping, trace: traceInput, layout: windowDeduplicateLayout},

	"group-aggregate":         {inputs: 1, role: keeping, trace: traceAggregate, layout: groupAggregateLayout},
	"global-group-aggregate":  {inputs: 1, role: keeping, family: "group-aggregate", trace: traceAggregate, layout: groupAggregateLayout},
	"window-aggregate":        {inputs: 1, role: keeping, trace: traceAggregate, layout: windowAggregateLayout},
	"global-window-aggregate": {inputs: 1, role: keeping, family: "window-aggregate", trace: traceAggregate, layout: windowAggregateLayout},
	"group-window-aggregate":  {inputs: 1, role: keeping, trace: traceAggregate, layout: groupWindowLayout},

	"incremental-group-aggregate": {inputs: 1, role: keeping, trace: traceIncrementalAggregate},
	"multi-join":                  {inputs: anyInputs, role: keeping, trace: traceMultiJoin},
	"over-aggregate":              {inputs: 1, role: keeping, trace: traceInput},
	"temporal-sort":               {inputs: 1, role: keeping, trace: traceInput},

	"async-calc":             {inputs: 1, trace: traceCalc},
	"async-correlate":        {inputs: 1, trace: traceCorrelate},
	"calc":                   {inputs: 1, trace: traceCalc},
	"correlate":              {inputs: 1, trace: traceCorrelate},
	"drop-update-before":     {inputs: 1, trace: traceInput},
	"exchange":               {inputs: 1, trace: traceInput},
	"expand":                 {inputs: 1, trace: traceExpand},
	"local-group-aggregate":  {inputs: 1, trace: traceLocalAggregate},
	"local-window-aggregate": {inputs: 1, trace: traceLocalAggregate},
	"lookup-join":            {inputs: 1, trace: traceLookupJoin},
	"mini-batch-assigner":    {inputs: 1, trace: traceInput},
	"python-calc":            {inputs: 1, trace: traceCalc},
	"python-correlate":       {inputs: 1, trace: traceCorrelate},
	"union":                  {inputs: anyInputs, trace: traceUnion},
	"values":                 {trace: traceNothing},
	"watermark-assigner":     {inputs: 1, trace: traceInput},
	"window-table-function":  {inputs: 1, operator: "window", trace: traceWindowFunction},
}
