"""The page of `unseen app`. It has no statistics of its own.

`server` takes requests, and `visits` gives each user a folder and a process. In that process,
`screens` applies an action to the user's `choices`, reads the `data`, and lays out the `preview`
or the answer to one of the `questions`, with the `recipe` that repeats it.
"""
