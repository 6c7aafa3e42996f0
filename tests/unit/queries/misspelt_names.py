# run: history Engin
# run: history Engine.strat
# run: history vllm.engine:Nothing
# run: diff 1.0 2.0 vllm.nothing
# run: diff 1.0 4.0
