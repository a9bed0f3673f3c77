from cobaya.yaml import yaml_dump_file

from cobaya_djs import coverage


def test_coverage_is_the_same_on_any_number_of_processes(mpiexec, simulated_run, tmp_path):
    yaml_dump_file(str(run := tmp_path / "run.yaml"), simulated_run)
    for processes in (1, 2):
        coverage(run, 60, output=tmp_path / str(processes), processes=processes)
    assert (
        mpiexec("-m", "cobaya_djs", "coverage", run, "--mocks", 60, "-o", tmp_path / "mpi").count(
            "Mocked"
        )
        == 1
    )
    assert (
        len({(tmp_path / f"{folder}/run.gaussian.csv").read_text() for folder in (1, 2, "mpi")})
        == 1
    )


def test_an_error_on_one_rank_stops_them_all(mpiexec, simulated_run, tmp_path):
    yaml_dump_file(str(run := tmp_path / "run.yaml"), simulated_run)
    (script := tmp_path / "faulty.py").write_text(
        "from cobaya import mpi\n"
        "from cobaya_djs.inference import coverage\n"
        "from cobaya_djs.cli import main\n"
        "if mpi.rank():\n"
        "    coverage.MockJob.fit_mock = lambda *_: 1 / 0\n"
        "main()\n"
    )
    output = mpiexec(script, "coverage", run, "--mocks", 40, "-o", tmp_path, fails=True)
    assert "ZeroDivisionError" in output


def test_workers_run_under_one_mpi_rank(mpiexec, simulated_run, tmp_path):
    yaml_dump_file(str(run := tmp_path / "run.yaml"), simulated_run)
    line = "-m", "cobaya_djs", "coverage", run, "--mocks", 40, "-j", 2, "-o", tmp_path
    assert "40 simulated data sets" in mpiexec(*line, ranks=1)
