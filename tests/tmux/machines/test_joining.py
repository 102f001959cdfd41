from tests.support.project import votes, wait_until


def test_a_machine_joins_works_and_is_removed(project, fleet):
    project.configure(seats={"a": votes("for")}, host="cluster")
    far = fleet.joined("far")
    assert far.listening() == [far.address]
    result = project.deliberate()
    assert '"far"' in str(project.events()).replace("'", '"'), result
    project.dao("machines", "remove", "far", status=0)
    wait_until(lambda: not far.running())
