"""The mathematics behind `diversity`: Hill numbers within, at and beyond the sample's size.

Throughout, n is the sample's size (draws, or units for presence data), m another size,
and q the order. A Hill number is (Σ share^q)^(1/(1−q)), and exp(entropy) at q = 1.

`within` and `beyond` hold the kernels. `site` sums them over species, and `weighted` over the
branches or functional groups of `items`, for `related` samples and for the `partition` of sites.
Their `margins` come from what each draw does to the sum, and to the forecast from the `rarest`.
Beta's curve `ends` at the `population`'s, which starts from the `matching` of kinds and sites.
"""
