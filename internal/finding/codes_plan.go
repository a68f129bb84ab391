package finding

// Compiled plans: what stops or qualifies an upgrade of a SQL job.
var (
	OldPlanMissing = define("old-plan-missing", Error, "the savepoint does not fit the new plan, and the old plan was not given",
		"Only the plan that wrote a savepoint says which column each stored field is, and which node each operator was.",
		"pass the plan that the job ran with --from-plan")
	NoCompiledPlan = define("no-compiled-plan", Error, "the job that wrote the savepoint did not run a compiled plan",
		"Without one, operator ids come from the shape of the job graph. They match no plan's, even for the same query.",
		"rename the operators under operators: in a schema file, migrate with that, then migrate with the plans")
	ProbableSwap = define("probable-swap", Error, "the stored state fits another node better than its own",
		"Node ids count up in the order of compilation, so two nodes trade ids when statements or join inputs change places.",
		"pass the very plan that the job ran with --from-plan")
	AmbiguousPairing = define("ambiguous-pairing", Error, "an old node could be any of several new ones",
		"Nodes pair by their tables, keys, filters, columns and sinks. A wrong guess would give one operator's state to another.",
		"upgrade in two steps that each change only one of these nodes, or rename the operators in a schema file")
	ExpressionChanged = define("expression-changed", Error, "a stored column keeps its name and is computed differently",
		"The stored values are not what the new query would have stored.",
		"pass --rename-field NAME=NAME to keep the stored values, or --drop-field NAME to discard them")
	OperatorChanged = define("operator-changed", Error, "an operator's own logic or state layout changed",
		"A join's type and condition, a window, a rank's range and strategy and the kind of input all shape what is stored. The old state does not hold what the new operator needs.",
		"keep this part of the query as it was, or start the job afresh")
	UnsupportedNode = define("unsupported-node", Error, "a node changed whose state statemig cannot rewrite",
		"Such a node passes only while its definition and the names and types of its inputs and output stay the same.",
		"keep the new columns out of this node's input")
	UnsupportedAggregate = define("unsupported-aggregate", Error, "the change to the aggregate calls cannot be made to stored accumulators",
		"Only the function itself can create the accumulator of a user-defined aggregate. DISTINCT calls on the same columns share one state, by position.",
		"keep these calls as they were, and compute the new one in a query of its own")
	MissingHistory = define("missing-history", Warning, "something new depends on rows from before the upgrade",
		"Those rows are gone, so the value covers only later ones. Where the input retracts old rows, a total can even turn negative.",
		"if the full history matters, start the job afresh from the beginning of its input")
	FilterChanged = define("filter-changed", Warning, "an operator is fed other rows than before",
		"Its state holds what the old filter let through. For an aggregate or a rank that takes retractions this is an error, since it would be told to take back rows that it never saw.",
		"keep the filter as it was, or apply it after this operator")
	ConnectorChanged = define("connector-changed", Warning, "a source or sink is not quite the one that wrote the state",
		"statemig moves a connector's state, such as offsets, without looking inside it.",
		"make sure that the table still reads or writes the same place")
	AlreadyMigrated = define("already-migrated", Warning, "the savepoint fits the new plan and not the old one",
		"It was migrated before, or the new job wrote it.",
		"nothing is left to do")
)
