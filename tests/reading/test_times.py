import pytest

from unseen import InputError, read_survey


@pytest.fixture(params=["small", "large"])
def in_order(request, saved, as_if_large):
    """Save the times in reverse, and return their places in the order that is read."""
    if request.param == "large":
        as_if_large()

    def in_order(times):
        rows = [f"k{place}\t{time}\n" for place, time in enumerate(times)]
        path = saved("user\twhen\n" + "".join(reversed(rows)))
        survey = read_survey(path, kind="user", order="when")
        return [int(survey.kinds[kind][1:]) for kind in survey.kind]

    return in_order


@pytest.mark.parametrize(
    "times",
    [
        ["30/Apr/2015:10:05:03 +0000", "17/May/2015:12:00:00 +0200", "17/May/2015:06:00:00 -0430"],
        ["2005.06.03", "2005.06.10", "2005.10.01", "2006.01.01"],
        ["2005-06-03-15.42.50.675872", "2005-06-03-15.42.50.7", "2005-06-03-15.43.01.1"],
        ["2024/2/9 9:30", "2024/2/9 10:30", "2024/2/10", "2024/10/1"],
        ["2023-12", "2024-02", "2024-10"],
        ["Dec 2023", "February 2024", "Sept 2024"],
        ["Sun Dec 04 04:47:44 2005", "Mon Dec  5 01:00:00 2005", "Sun Jan 01 00:00:00 2006"],
        ["Sun Dec 04 04:47:44 EST 2005", "Sun Jan 01 00:00:00 EST 2006"],
        ["Sun, 17 May 2015 10:05:03 GMT", "Mon, 1 Jun 2015 09:00:00 +0100 (BST)"],
        ["May 17, 2015 12:05 AM", "May 17th, 2015 11:00 AM", "May 17, 2015 1:05 PM"],
        ["2015-10-18 18:01:47,978", "2015-10-18 18:01:48,001"],
        ["02-01-2015", "01-02-2015", "21-07-2015"],
        ["02.01.2015 10:30", "01.02.2015", "21.07.2015 10.30.00"],
        ["1/2/2015", "2/1/2015", "7/21/2015"],
        ["01/02/2015", "01/03/2015", "01/01/2016"],
        ["1 Feb 2024 9:30 AM PDT", "1 Feb 2024 1:30 PM PDT"],
        ["21.07.2015 10.30.00 +0200", "21.07.2015 09.30.00 +0000"],
        ["-1", "2.5", "10"],
    ],
)
def test_times_that_have_one_order_are_read(in_order, times):
    assert in_order(times) == [*range(len(times))]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["01/02/2024", "02/01/2024"], "'02/01/2024', which can be read two ways"),
        (["01/02/24", "02/01/24"], "'02/01/24', which has no year"),
        (["Jun 14 15:16:01"] * 2, "'Jun 14 15:16:01', which has no year"),
        (["15:16:01"] * 2, "'15:16:01', which is a time of day"),
        (["", "2024-01-01"], "'', which is blank"),
        (["2024-02-30", "2024-01-01"], "'2024-02-30', which is no day"),
        (["21/07/2015", "07/21/2015"], "'21/07/2015', which is no day"),
        (["2024-01-01", "2023"], "'2024-01-01', which is a date, where"),
        (["spring", "2024-01-01"], "'spring', which is no number"),
        (["inf", "1"], "'inf', which is no number"),
        (["3 Nov 2024 1:30 EDT", "3 Nov 2024 1:10 EST"], "EST', which names a time zone"),
    ],
)
def test_other_times_are_refused_for_their_true_cause(in_order, times, cause):
    with pytest.raises(InputError, match=f"{cause}.* give ordered=True"):
        in_order(times)
